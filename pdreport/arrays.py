"""The array types in signatures, whose shapes docstrings give, and a few operations that NumPy lacks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def widened(mask: Bools) -> Bools:
    """A (rows, points) mask with each run grown by one point at both ends."""
    wide = mask.copy()
    wide[:, 1:] |= mask[:, :-1]
    wide[:, :-1] |= mask[:, 1:]
    return wide


def size(curves: Floats, mass: Floats, weights: Floats | None = None) -> float:
    """The root mean square of one (points,) curve, or of (rows, points) curves with row weights."""
    squares = curves**2 @ mass
    return float(np.sqrt(squares if weights is None else weights @ squares / weights.sum()))


def mean_row(values: Floats, weights: Floats) -> Floats:
    """The weighted mean over the first of two axes, many times sooner than `numpy.average` gives it."""
    mean: Floats = weights @ values / weights.sum()
    return mean


def sum_of_squares(curves: Floats, weights: Floats) -> float:
    """Of (rows, points) curves with row weights. It is never 0, so that it can divide."""
    return float((weights @ curves**2).sum()) + 1e-300


def centred(curves: Floats, mass: Floats) -> Floats:
    """Each curve less its own mean, with points weighted by the rows near them."""
    return curves - (curves @ mass)[..., None]


def magnitude(values: Floats) -> float:
    """How large the larger values are, or NaN if none is finite and not 0."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.quantile(sizes, 0.75)) if len(sizes) else np.nan


def quantiles(values: Floats, weights: Floats, shares: Floats | list[float]) -> Floats:
    """Weighted quantiles, each of them one of the values."""
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    found: Floats = values[order[np.searchsorted(reached, np.multiply(shares, reached[-1])).clip(max=len(order) - 1)]]
    return found


def roundest(low: Floats, high: Floats, near: Floats, finest: float = 0) -> Floats:
    """The number with the fewest digits in each closed range, and of those the nearest to `near`.

    It is a multiple of `finest`, a power of ten, or else `near` itself.
    """
    power = np.floor(np.log10(np.maximum(high - low, max(finest, 1e-290))))
    # Dividing by a whole power of ten gives the float that a person would type, which multiplying does not.
    up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
    steps = np.array([[10.0], [5.0], [1.0]])
    unit = steps * up / down
    counts = np.minimum(np.maximum(np.rint(near / unit), np.ceil(low / unit)), np.floor(high / unit))
    found = counts * steps * up / down + 0.0
    fits = (found >= low) & (found <= high)
    return np.where(fits[0], found[0], np.where(fits[1], found[1], np.where(fits[2], found[2], near)))


def digits(value: float) -> int:
    """How many significant digits a number is written with, up to the seven that single precision keeps."""
    return len(f"{abs(value):.6e}"[:8].replace(".", "").rstrip("0"))
