"""The steps that were saved apart from a model, or never saved, as one step from the table to the model's input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import quoted
from pdreport.models.libraries.base import is_a
from pdreport.models.libraries.wrappers import parts, unwrap
from pdreport.models.predictor import through
from pdreport.tables.column_spec import Need
from pdreport.tables.frames import Matrix, array_of, bare_array, columns_of, frame_from, is_plain, is_sparse
from pdreport.tables.spelling import match_levels

Factors: TypeAlias = tuple[Ints, pd.Index]
"""A column as `pd.factorize` gives it."""


@dataclass(frozen=True)
class Dummy:
    """1 where a column of the table has one of these levels. None stands for a blank."""

    source: str
    levels: tuple[Any, ...]

    def of(self, cells: Factors) -> Any:
        codes, distinct = cells
        return np.append(distinct.isin(self.levels), None in self.levels).astype(np.int64)[codes]


@dataclass(frozen=True)
class Coded:
    """The number that stands for each level of a column of the table."""

    source: str
    levels: tuple[Any, ...]
    codes: tuple[float, ...]
    blank: float = np.nan
    category: tuple[Any, ...] = ()
    """If the model takes the numbers as a pandas category: its levels."""

    def numbers(self, cells: Factors) -> Floats:
        """NaN for a level that has none."""
        codes, distinct = cells
        return np.append(np.append(self.codes, np.nan)[match_levels(distinct, self.levels)], self.blank)[codes]

    def of(self, cells: Factors) -> Any:
        """Like a LabelEncoder, it refuses a level that it does not know."""
        found = self.numbers(cells)
        if len(unknown := np.unique(cells[0][np.isnan(found) & (cells[0] >= 0)])):
            raise ValueError(f"{self.source!r} has no code for {quoted(cells[1][unknown], 3)}")
        if self.category:
            return pd.Categorical.from_codes(pd.Index(self.category).get_indexer(found), self.category)
        return found.astype(np.int64) if (found % 1 == 0).all() else found


@dataclass(frozen=True)
class Made:
    """One column of a stage's output, or with no index all of it as it is."""

    stage: int
    index: int | None


Source: TypeAlias = str | float | Dummy | Coded | Made
"""Where a column comes from. Text is the name of one of the table's own, and a number is a constant."""


@dataclass(frozen=True)
class Feed:
    """The table that one step, or the model, is given."""

    sources: tuple[Source, ...]
    labels: tuple[str, ...] | None = None
    """None makes it a bare array."""

    @property
    def whole(self) -> int | None:
        """The stage whose output this is."""
        first = self.sources[0]
        return first.stage if isinstance(first, Made) and first.index is None else None


@dataclass(frozen=True)
class Stage:
    step: Any
    feed: Feed
    width: int | None
    """Of its output, if the step says."""


@dataclass(frozen=True, eq=False)
class Assembly:
    stages: Sequence[Stage]
    last: Feed
    needs: dict[str, Need]
    """Of the columns that dummies and codes are made from."""

    @property
    def feeds(self) -> list[Feed]:
        return [*(stage.feed for stage in self.stages), self.last]

    @cached_property
    def inputs(self) -> list[str]:
        """The columns of the table that it takes."""
        named = (getattr(source, "source", source) for feed in self.feeds for source in feed.sources)
        return list(dict.fromkeys(name for name in named if isinstance(name, str)))

    def transform(self, table: pd.DataFrame) -> Matrix:
        return self.feeder(table)(self.last)

    def feeder(self, table: pd.DataFrame) -> Callable[[Feed], Matrix]:
        """Runs the stages. The result builds any of the feeds anew, so a step that works in place spoils nothing."""
        outputs: list[Matrix] = []
        factors = cache(lambda name: pd.factorize(table[name]))
        made = cache(lambda stage: columns_of(_dense_table(outputs[stage])))

        def values(source: Source) -> Any:
            if isinstance(source, str):
                return array_of(table[source])
            if isinstance(source, float):
                return np.full(len(table), source)
            if isinstance(source, Made):
                return _typed(made(source.stage)[source.index])
            return source.of(factors(source.source))

        def build(feed: Feed) -> Matrix:
            if feed.whole is not None:
                return outputs[feed.whole]
            frame = frame_from(list(map(values, feed.sources)), feed.labels or range(len(feed.sources))).copy()
            return frame if feed.labels else bare_array(frame)

        for stage in self.stages:
            outputs.append(through([*feeding(stage.step), stage.step], build(stage.feed)))
        return build


def _dense_table(output: Matrix) -> Matrix:
    if isinstance(output, pd.DataFrame):
        return output
    array = output.toarray() if is_sparse(output) else np.asarray(output)
    return array.reshape(len(array), -1)


def _typed(values: Any) -> Any:
    """An array that also holds text has its numbers as objects."""
    return array_of(pd.Series(values, dtype=object).infer_objects()) if values.dtype == object else values


class ZeroIsBlank:
    """What a sparse matrix does for a library that takes an absent entry for a missing one."""

    def transform(self, table: Matrix) -> Matrix:
        if not isinstance(table, pd.DataFrame):
            return table if is_sparse(table) else np.where(table == 0, np.nan, table)
        columns = [np.where(one == 0, np.nan, one) if is_plain(one.dtype) else one for one in columns_of(table)]
        return frame_from(columns, table.columns)


class AsPolars:
    def transform(self, table: pd.DataFrame) -> Any:
        import polars

        return polars.from_pandas(table)


class AsRecords:
    def transform(self, table: pd.DataFrame) -> Any:
        return table.to_dict("records")


def feeding(taker: Any) -> tuple[Any, ...]:
    """The step that must come before a transformer or a Pipeline that takes no frame."""
    first = next(part for part in parts(taker) if unwrap(part) is None)
    return (AsRecords(),) * is_a(first, "DictVectorizer")
