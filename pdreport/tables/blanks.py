"""What the user says of a table's blanks: the words that stand for them, and what training put in their place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from pdreport.errors import InputError, cause, counted, did_you_mean
from pdreport.options import Options
from pdreport.tables.cells import BLANKS, NUMBER_BLANKS, fitting_marks, holds_numbers, is_text, tidy
from pdreport.tables.column_spec import ANY, Need
from pdreport.tables.parsed_column import infer, plain_dtype, read_numbers
from pdreport.tables.spelling import match_levels, match_names
from pdreport.tables.table import Loading, Table, Writing

_MOST_CODES = 120
_STATISTICS = ("median", "mean", "mode")


def marker_numbers(options: Options) -> list[float]:
    """The values of `--missing` that are numbers."""
    return [float(number) for number in pd.to_numeric(pd.Series([*options.missing]), errors="coerce").dropna()]


def blanked(cells: pd.Series, markers: Sequence[str], need: Need) -> pd.Series:
    """With blanks for those that are words. One that the model knows as a level stays that level."""
    words = [word for word in markers if not fitting_marks([word]) or word in NUMBER_BLANKS]
    words = [word for word in words if need.levels is None or match_levels([word], need.levels)[0] < 0]
    if cells.dtype.kind != "O" or not words:
        return cells
    return cells.mask(cells.isin([text for text in cells.dropna().unique() if tidy(text) in words]))


def fills_for(names: Sequence[str], options: Options) -> dict[str, str]:
    """`--fill`, by the table's own names."""
    found = dict(zip(options.fill, match_names([*options.fill], names), strict=True))
    if unknown := [name for name, column in found.items() if column is None]:
        raise InputError(
            f"--fill names {unknown[0]!r}, which the table does not have.{did_you_mean(unknown[0], names)}"
        )
    return {str(found[name]): fill for name, fill in options.fill.items()}


def with_fills(table: Table, options: Options) -> Table:
    fills = {name: fill for name, fill in fills_for(table.names, options).items() if fill != "blank"}

    def load(forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
        loaded, notes = table.load(forms)
        for name in sorted(fills.keys() & loaded.keys()):
            loaded[name], count = _filled(
                blanked(loaded[name], options.missing, ANY), fills[name], table.writing(options)
            )
            what = f"this table's {fills[name]}" if fills[name] in _STATISTICS else "the value given"
            notes = notes + [f"{name!r} is blank in {counted(count, 'row')}, and is filled with {what}."] * bool(count)
        return loaded, notes

    return replace(table, load=load) if fills else table


def _filled(cells: pd.Series, fill: str, writing: Writing) -> tuple[pd.Series, int]:
    cells = plain_dtype(cells)
    if is_text(cells) and not writing.typed:
        amounts = holds_numbers(cells, formatted=True) and (
            fill in _STATISTICS[:2] or cells.isin(NUMBER_BLANKS - BLANKS).any()
        )
        cells = read_numbers(cells, writing) if amounts else cells.mask(cells.isin(BLANKS))
    if not (count := int(cells.isna().sum())):
        return cells, 0
    try:
        if fill in _STATISTICS:
            value = cells.mode().iloc[0] if fill == "mode" else cells.agg(fill)
        else:
            value = float(fill) if cells.dtype.kind == "f" else pd.Timestamp(fill) if cells.dtype.kind == "M" else fill
        if isinstance(cells.dtype, pd.CategoricalDtype) and value not in cells.dtype.categories:
            cells = cells.astype(object)
        return cells.where(cells.notna(), value), count
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"--fill cannot put {fill!r} in {cells.name!r} ({cause(error)}). Give a value like its others, or mode."
        ) from error


def as_groups(cells: pd.Series, writing: Writing) -> pd.Series:
    """A `--group-by` column. Among words only an empty cell is a blank, and each level has its commonest spelling."""
    if not is_text(cells):
        return plain_dtype(cells)
    counts = cells[cells.str.strip() != ""].value_counts()
    reading, written = infer(cells, writing), {*map(tidy, counts.index)} - NUMBER_BLANKS
    if reading.doubt and len(written) > _MOST_CODES:
        raise InputError(reading.doubt)
    values = (reading.other if reading.other and reading.other.values.dtype.kind == "M" else reading).values
    # Among a few values, "1.1" and "1.10" are two.
    if values.dtype.kind != "O" and (values.nunique() == len(written) or len(written) > _MOST_CODES):
        return values
    spellings: dict[str, str] = {}
    usual = {
        text: spellings.setdefault(" ".join(tidy(text).casefold().split()), text.strip())
        for text in sorted(counts.index, key=lambda text: (-counts[text], text))
    }
    return cells.map(usual)
