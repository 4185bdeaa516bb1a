"""A model and a table that have been matched to each other: all that later stages know of the inputs."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.inputs.describe import ModelDescription, describe
from pdreport.inputs.messages import quietly
from pdreport.inputs.predictor import Predictor


@dataclass(frozen=True)
class Origin:
    """Where an input came from. Both fields are None for an object given in Python."""

    file: str | None
    """The file's name without its folder."""
    sha256: str | None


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
    model_origin: Origin
    data_origin: Origin
    positions: Ints | None = None
    """(rows,): each row's position in the table, if `prepare` was told to leave rows out and did."""

    @cached_property
    def model(self) -> ModelDescription:
        with quietly():
            return describe(self.predictor.model)
