"""A model and a table, matched to each other: all that later stages know of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import InputError
from pdreport.models.chain.joining import Chain
from pdreport.models.libraries.description import ModelDescription, describe
from pdreport.models.predictor import Predictor
from pdreport.options import Options
from pdreport.quiet import quietly
from pdreport.tables.files import Origin
from pdreport.tables.roles import Roles


@dataclass(frozen=True)
class Problem:
    predictor: Predictor
    X: pd.DataFrame
    """Every row, indexed from 0. The model's inputs in its order and dtypes, under the data's own names."""
    categorical: frozenset[str]
    """Columns that the model takes as unordered levels, whatever their dtype."""
    unread: frozenset[str]
    """Columns of X that the model is known never to read, such as those a ColumnTransformer drops."""
    reported: tuple[int, ...]
    """The outputs to report on: all, unless `--class` picks some."""
    target: str | None
    """The name of what is predicted, if it is known."""
    truth: Floats | None
    """(rows, outputs): the target's value, or 1 where the row is of that class, else 0. NaN if unknown."""
    weights: Floats | None
    """(rows,): finite, none negative and not all zero."""
    ids: pd.Series | None
    """The `--id` column as it was typed. Never published."""
    id_input: str | None
    """The `--id` column's name in X, if the model takes it."""
    group_by: dict[str, pd.Series]
    ignored: tuple[str, ...]
    """The table's columns that are not in X."""
    notes: tuple[str, ...]
    """Sentences for the report's reader about the inputs. They name no rare level and no path."""
    cautions: tuple[str, ...]
    """Those that nobody should miss."""
    chain: Chain
    exposure: Floats | None
    """(rows,): what each prediction is multiplied by before it meets its label."""
    queries: Ints | None
    """(rows,): the list in which a ranking model puts each row."""
    quantiles: tuple[float, ...]
    """For each output, if the model predicts quantiles."""
    ranks: bool
    roles: Roles
    advice: str
    """Sentences on parts and files that a table unlike the model's own may call for. They may name paths."""
    model_origin: Origin
    data_origin: Origin
    mismatch: str | None = None
    """Why the table would have been refused, but for `--allow-mismatch`."""
    positions: Ints | None = None
    """(rows,): each row's position in the table, if some were left out or they are in another order."""
    column_notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those of the notes that may name a value of a column."""
    other_fits: tuple[Predictor, ...] = ()
    other_class: str | None = None
    """If the one output is one of two classes, the name of the other."""
    levels: Mapping[str, pd.Index] = field(default_factory=dict)
    """Those of training, for the columns of which the model keeps them."""
    rows_left_out: bool = False
    special: Mapping[str, list[float]] = field(default_factory=dict)
    """The numbers in a column that are codes, and no quantity."""

    @cached_property
    def labelled(self) -> Bools:
        """(rows,): those that have a label, and some weight and exposure."""
        if self.truth is None:
            return np.zeros(len(self.X), dtype=bool)
        sizes = [each > 0 for each in (self.weights, self.exposure) if each is not None]
        rows: Bools = np.all([np.isfinite(self.truth).all(axis=1), *sizes], axis=0)
        return rows

    def in_file(self, rows: Ints) -> Ints:
        """Rows of X as positions in the user's table, which may hold rows that the model cannot take."""
        return rows if self.positions is None else self.positions[rows]

    @cached_property
    def model(self) -> ModelDescription:
        with quietly():
            return describe(self.predictor.model)


def mismatched(problem: Problem, options: Options, found: str, advice: str, fix: Mapping[str, list[str]]) -> Problem:
    """Refuse the table, unless the user allows it. `found` is fit to publish."""
    if not options.allow_mismatch:
        raise InputError(
            f"{found} {advice} If you are sure of the table, add --allow-mismatch.", fix=fix or {"steps": []}
        )
    return replace(problem, mismatch=" ".join(filter(None, [problem.mismatch, found])))
