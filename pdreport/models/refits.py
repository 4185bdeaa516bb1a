"""Training clones of a model again on halves of the labelled rows. The model itself is never touched."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, cause
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import classes_of, is_a
from pdreport.models.libraries.forms import Unreadable
from pdreport.models.libraries.wrappers import parts
from pdreport.models.predictor import Predictor, through
from pdreport.models.problem import Problem

_LEAST_ROWS, _MOST_ROWS = 20, 100_000
_INSTEAD = "Train the folds or seeds yourself, and give each with --other-fit."


@dataclass(frozen=True)
class Refitter:
    problem: Problem
    seed: int

    def check(self) -> None:
        """Before any long work."""
        model = self.problem.predictor.model
        if len(self._labelled) < _LEAST_ROWS:
            raise InputError(
                f"--refit trains on the table's labels, and it has {len(self._labelled)}; expected at least "
                f"{_LEAST_ROWS}. Name their column with --target."
            )
        frozen = any(is_a(part, "FrozenEstimator") or getattr(part, "cv", None) == "prefit" for part in parts(model))
        if frozen or not (hasattr(model, "get_params") and hasattr(model, "fit")):
            why = "it holds a model that was trained beforehand" if frozen else "it lacks get_params and fit"
            raise InputError(f"--refit cannot train this {type(model).__name__} again, since {why}. {_INSTEAD}")
        try:
            self._clone(0)
        except Unreadable as why:
            raise InputError(f"--refit would train another recipe, since {why}. {_INSTEAD}") from why

    @property
    def size(self) -> int:
        return min(len(self._labelled) // 2, _MOST_ROWS)

    def rows(self, number: int) -> Ints:
        """One row of each class and level comes first, since an encoder may refuse one that it has not seen."""
        order = np.random.default_rng([self.seed, number]).permutation(self._labelled)
        X, first = self.problem.X, np.zeros(len(order), dtype=bool)
        kinds = [X[name] for name in X if name in self.problem.categorical or X[name].dtype.kind in "Ob"]
        if self.problem.predictor.task != "regression" and self._target.ndim == 1:
            kinds.append(pd.Series(self._target))
        for kind in kinds:
            new = ~kind.take(order).duplicated().to_numpy()
            first |= new & (new.sum() < self.size / 4)
        return np.sort(order[np.argsort(~first, kind="stable")[: self.size]])

    def __call__(self, number: int) -> Predictor:
        predictor, rows = self.problem.predictor, self.rows(number)
        try:
            model = self._clone(number)
            table = through(predictor.steps, predictor.to_model(self.problem.X.take(rows).reset_index(drop=True)))
            model.fit(table, self._target[rows], **self._weights(model, rows))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"--refit could not train a clone of the model ({cause(error)}). {_INSTEAD}") from error
        undo = predictor.scale.to_prediction if predictor.scale else None
        return replace(predictor, model=library_of(model).callable_form(model), undo=undo)

    @cached_property
    def _labelled(self) -> Ints:
        return np.flatnonzero(self.problem.labelled)

    @cached_property
    def _target(self) -> Any:
        """As the model was taught it: its own classes, or rates on its own scale."""
        predictor, truth, exposure = self.problem.predictor, self.problem.truth, self.problem.exposure
        assert truth is not None
        if predictor.task == "regression":
            with np.errstate(all="ignore"):
                amounts: Floats = truth / (1 if exposure is None else exposure[:, None])
                amounts = predictor.scale.to_sum(amounts) if predictor.scale else amounts
            return amounts[:, 0] if amounts.shape[1] == 1 or self.problem.quantiles else amounts
        if predictor.task == "multilabel" or (classes := classes_of(predictor.model)) is None:
            return np.nan_to_num(truth).astype(int)
        if predictor.label is None:
            return np.asarray(classes)[truth.argmax(axis=1)]
        return np.asarray(classes)[np.where(truth[:, 0] > 0.5, predictor.label, 1 - predictor.label)]

    def _clone(self, number: int) -> Any:
        """A search is not run again: its winner is. Every seed is set, so that a report repeats."""
        from sklearn.base import clone

        model = self.problem.predictor.model
        model = getattr(model, "best_estimator_", model)
        fresh = clone(model)
        inside = [fresh, *fresh.get_params().values()]
        for kind in dict.fromkeys(map(type, parts(model))):
            fitted = [part for part in parts(model) if type(part) is kind]
            clones: list[Any] = [part for part in inside if type(part) is kind]
            for part, own in zip(clones, cycle(fitted)):
                if settings := library_of(own).refit_settings(own):
                    part.set_params(**settings)
        seeds = [name for name in fresh.get_params() if name.rpartition("__")[2] == "random_state"]
        fresh.set_params(**dict.fromkeys(seeds, (self.seed + number) % 2**31))
        return fresh

    def _weights(self, model: Any, rows: Ints) -> dict[str, Floats]:
        """The keyword for `fit`, by way of any Pipelines."""
        given = [each[rows] for each in (self.problem.weights, self.problem.exposure) if each is not None]
        if not given:
            return {}
        path = ""
        while is_a(model, "Pipeline", "TransformedTargetRegressor"):
            name, model = model.steps[-1] if is_a(model, "Pipeline") else ("", model.regressor)
            path += f"{name}__" * bool(name)
        takes = inspect.signature(model.fit).parameters.values()
        if not any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in takes):
            raise InputError(
                f"--refit cannot weigh the rows, since {type(model).__name__} takes no weights. {_INSTEAD}"
            )
        weights = np.prod(given, axis=0)
        return {f"{path}sample_weight": weights}
