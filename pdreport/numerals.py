"""Numbers and values as a reader would write them."""

from collections.abc import Sequence
from math import floor, log10

from pdreport.report.values import Value

MISSING = "(missing)"


def number(value: float, digits: int = 3) -> str:
    """To about that many significant digits, with thousands marked, and with no exponent unless it is extreme."""
    if value == 0:
        return "0"
    power = floor(log10(abs(value)))
    if not -6 <= power < 15:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{_trimmed(mantissa)}e{int(exponent)}".replace("-", "−")
    places = digits - 1 - power
    return _trimmed(f"{round(value, places):,.{max(places, 0)}f}").replace("-", "−")


def alike(values: Sequence[float]) -> list[str]:
    """Numbers to the same decimal place: the third significant digit of the largest."""
    power = floor(log10(max(map(abs, values)) or 1))
    if not -4 <= power < 15:
        return [number(value) for value in values]
    return [f"{round(value, 2 - power) + 0:,.{max(2 - power, 0)}f}".replace("-", "−") for value in values]


def signed(text: str) -> str:
    return text if text.startswith(("−", "0 ")) or text == "0" else f"+{text}"


def percent(share: float) -> str:
    """Never 0% or 100% unless it is so."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1 - 1e-12:
        return "over 99.9%"
    return f"{_trimmed(f'{100 * share:.1f}')}%" if min(share, 1 - share) < 0.02 else f"{100 * share:.0f}%"


def plain_value(value: Value, digits: int = 12) -> str:
    """A feature's value. Four-digit whole numbers are often years, so they get no comma."""
    if value is None:
        return MISSING
    if isinstance(value, str | bool):
        return str(value) if str(value).strip() else "(empty text)"
    if value == int(value) and abs(value) < 1e4:
        return str(int(value)).replace("-", "−")
    return number(value, digits)


def digits_to_tell_apart(grid: Sequence[Value]) -> int:
    """The fewest significant digits, from 3 up, that show the numbers of a grid to a hundredth of its range."""
    numbers = [value for value in grid if isinstance(value, int | float)]
    if len(numbers) < 2 or max(numbers) == min(numbers):
        return 6
    largest = max(map(abs, numbers))
    return min(max(3, floor(log10(largest)) - floor(log10(max(numbers) - min(numbers))) + 3), 16)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Sequence[str], last: str = "and", most: int | None = None) -> str:
    """Such as "a, b and 3 more"."""
    if most and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def _trimmed(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text
