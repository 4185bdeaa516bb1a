"""Text that was numbered before training: by a saved encoder, by the config file, or in sorted order."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.models.chain.assembly import Coded
from pdreport.models.loading.bundles import Part, Saved
from pdreport.options import Options
from pdreport.tables.cells import BLANKS, holds_words
from pdreport.tables.column_spec import Need, levels_need
from pdreport.tables.level_counts import LevelCounts
from pdreport.tables.spelling import match_levels, match_names, share_known

TARGET_KEY = re.compile(r"(?i)(^|[\W_])(y|target|class(es)?)($|[\W_])")
"""How people name what belongs to the target."""

_MOST_LISTED = 60


@dataclass(frozen=True)
class Coding:
    numbers: Mapping[Any, float]
    by: str
    """What numbered the levels, in words fit to publish."""
    part: Part | None = None

    def column(self, source: str) -> Coded:
        known = {level: float(code) for level, code in self.numbers.items() if not pd.isna(level)}
        blanks = [code for level, code in self.numbers.items() if pd.isna(level) or level in ("", "nan")]
        return Coded(source, tuple(known), tuple(known.values()), float(blanks[0]) if blanks else np.nan)

    def need(self, source: str) -> Need:
        return replace(levels_need(list(self.numbers)), codes=self.column(source).codes, blank=np.nan)


SORTED = "in sorted order"


class Unnumbered(InputError):
    """The model takes numbers where the table has words."""

    def __init__(self, columns: Mapping[str, pd.Series], beside: str) -> None:
        self.codings = {name: _in_sorted_order(cells) for name, cells in columns.items()}
        lines = [
            f"[columns.{_toml(name)}]\ncodes = {{ {_listed(coding.numbers)} }}" for name, coding in self.codings.items()
        ]
        super().__init__(
            f"The model takes numbers in {quoted(columns, 30)}, where the table has text. If that was numbered in "
            "sorted order, as LabelEncoder, OrdinalEncoder and .cat.codes do, add --codes sorted. If the encoders were "
            f"saved, add --before FILE.{beside} Otherwise paste this into pdreport.toml, with the numbers that were "
            "used in training:\n\n" + "\n".join(lines),
            fix={"codes": ["sorted"]},
        )


def _in_sorted_order(cells: pd.Series) -> Coding:
    levels = sorted((level for level in cells.dropna().unique() if level not in BLANKS), key=str)
    return Coding({level: code for code, level in enumerate(levels)}, SORTED)


def _toml(text: Any) -> str:
    return str(text) if re.fullmatch(r"[A-Za-z0-9_-]+", str(text)) else json.dumps(str(text), ensure_ascii=False)


def _listed(numbers: Mapping[Any, float]) -> str:
    pairs = [f"{_toml(level)} = {code}" for level, code in numbers.items()]
    return ", ".join([*pairs[:_MOST_LISTED], *["..."] * (len(pairs) > _MOST_LISTED)])


def find_codings(
    saved: Saved, options: Options, levels: LevelCounts, targets: Sequence[str]
) -> tuple[dict[str, Coding], Coding | None]:
    """The coding of each column that has one, and one that names itself the target's."""
    names, found, of_target = levels.table.names, {}, None
    for part in saved.of_kind("codes"):
        encoder = not isinstance(part.thing, Mapping)
        numbers = {level: code for code, level in enumerate(part.thing.classes_.tolist())} if encoder else part.thing
        coding = Coding(numbers, f"by a saved {type(part.thing).__name__}", part)
        column = _named_by(part.name, names)
        if column is None and TARGET_KEY.search(part.name):
            of_target = coding
        # A saved dict of numbers may as well hold scores or settings.
        elif (column := column or _holding(part, numbers, levels, targets, insist=part in saved.named_alone)) and (
            encoder or _shares_levels(levels[column], numbers)
        ):
            found[column] = coding
    given = options.codes.given if options.codes else {}
    for name, column in zip(given, match_names(list(given), names), strict=True):
        if column is None:
            raise InputError(f"Codes are given for {name!r}, which the table does not have.{did_you_mean(name, names)}")
        found[column] = Coding(given[name], "by the codes given")
    return found, of_target


def _named_by(key: str, names: Sequence[str]) -> str | None:
    """The column in a key such as "sex", "le_sex" or "sex_encoder"."""
    words = re.sub(r"(?i)(^|_)(le|lb|label|labels|enc|encoder|map|mapping|codes|dict)(?=$|_)", "", key)
    return match_names([key], names)[0] or match_names([words], names)[0]


def _shares_levels(counts: pd.Series, numbers: Mapping[Any, float]) -> bool:
    either = (match_levels(counts.index, list(known)) >= 0 for known in (numbers, numbers.values()))
    return any(counts[known].sum() > counts.sum() / 2 for known in either)


def _holding(
    part: Part, numbers: Mapping[Any, float], levels: LevelCounts, targets: Sequence[str], *, insist: bool
) -> str | None:
    """The one column of text whose levels these are. The target comes first: an input left as text is refused later."""
    texts = [name for name in levels.table.names if levels.is_text(name)]
    fitting = [name for name in texts if share_known(levels.table.sample[name], pd.Index(list(numbers))) > 0.9]
    fitting = [name for name in fitting if name in targets] or fitting
    if len(fitting) > 1 and insist:
        raise InputError(
            f"The encoder {part.address} fits each of {quoted(fitting)}, and does not say which is its own. Save the "
            "encoders as a dict by column. Or give --codes sorted in its place, which is how a LabelEncoder numbers."
        )
    return fitting[0] if len(fitting) == 1 else None


def refuse_words(columns: Mapping[str, tuple[pd.Series, Need]], options: Options, beside: str) -> None:
    """Raises `Unnumbered`. A model that does not say what it takes wants numbers only if the user says so."""
    told = options.codes is not None and options.codes.rest_sorted
    words = {
        name: cells
        for name, (cells, need) in columns.items()
        if cells.dtype.kind == "O"
        and ((need.form == "number" and not need.codes and not need.guessed) or (told and need.kind == "any"))
        and holds_words(cells)
    }
    if words:
        raise Unnumbered(words, beside)
