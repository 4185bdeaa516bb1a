"""The three ways of computing a model's curves, quickest first: read it, preprocess once, or simply call it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.curves.algebra.distances import KernelFactors, NeighbourSearch
from pdreport.curves.algebra.network import LayerSums
from pdreport.curves.patches import Patch, Work, move_patches, stack
from pdreport.curves.scorer import Scorer
from pdreport.curves.trees.walk import TreeWalk
from pdreport.links import every_class
from pdreport.models.chain.trace import Strands, follow, input_strands, mixed
from pdreport.models.libraries import stock_library
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Forest, KernelMachine, Neighbours, Network, Unreadable
from pdreport.models.libraries.threads import is_thread_safe
from pdreport.models.libraries.wrappers import Join, peel, unwrap
from pdreport.models.predictor import Predictor, through
from pdreport.tables.frames import Matrix

CALLED = "stacked prediction"

Moved: TypeAlias = Sequence[Sequence[Patch]]
"""For each branch, the same sweeps in its own columns."""

_SCORERS: dict[type, Callable[[Any], Scorer]] = {
    Forest: TreeWalk,
    Network: LayerSums,
    KernelMachine: KernelFactors,
    Neighbours: NeighbourSearch,
}


@dataclass(frozen=True)
class Branch:
    """The way from the table's columns to those of one estimator."""

    encode: Callable[[pd.DataFrame], Matrix]
    strands: Strands


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    branches: Sequence[Branch]
    compute: Callable[[Sequence[Work]], Floats]
    """From a Work for each branch to (outputs, points, rows). It is all that a thread or a worker gets."""
    thread_safe: bool
    scorers: Sequence[Scorer] = ()
    """None, if it calls an estimator on every changed row."""
    row_wise: bool = False
    """It runs no unknown code, so a model that agrees with it is neither random nor swayed by other rows."""

    @property
    def columns_read(self) -> list[int]:
        return sorted(mixed(strand for branch in self.branches for strand in branch.strands).inputs)

    def calling_seconds(self, predictions: int) -> float:
        """What the model itself would take, where this method must repay its start."""
        return predictions * sum(scorer.predict_seconds for scorer in self.scorers) if self.scorers else math.inf

    def uncompiled_seconds(self, rows: int, moved: Moved) -> float:
        return sum(
            scorer.uncompiled_seconds(rows, len(branch.strands), patches)
            for scorer, branch, patches in zip(self.scorers, self.branches, moved, strict=False)
        )

    def move(self, patches: Sequence[Patch]) -> tuple[list[int], Moved]:
        """The positions of the patches that it can sweep, and those patches in each branch's columns."""
        moved = [move_patches(patches, branch.strands) for branch in self.branches]
        possible = [at for at in range(len(patches)) if all(at in own for own in moved)]
        return possible, [[own[at] for at in possible] for own in moved]

    def load(self, table: pd.DataFrame, rows: int, moved: Moved) -> list[Work]:
        """Preprocess the rows and the grid below them, once for all sweeps."""
        works = []
        for branch, patches in zip(self.branches, moved, strict=True):
            encoded = branch.encode(table)
            require(encoded.shape == (len(table), len(branch.strands)), "its preprocessing gives another shape")
            works.append(Work.split(encoded, rows, patches))
        return works


def by_calling(predictor: Predictor, width: int) -> Method:
    """Call the whole model on every changed row. This always applies."""
    branch = Branch(lambda table: table, input_strands([None] * width))
    return Method(
        CALLED, [branch], partial(_call, predictor), all(map(is_thread_safe, [predictor.model, *predictor.steps]))
    )


def by_preprocessing_once(predictor: Predictor, width: int) -> Method:
    """Run the steps that keep columns apart once, and the rest of a pipeline on every changed row."""
    require(predictor.front is None, "some of its features make up one column")
    steps, estimator, method = peel(predictor.model, predictor.method)
    steps = (*predictor.steps, *steps)
    strands, done = input_strands([None] * width, predictor.constants), 0
    for step in steps:
        traced = follow([step], strands)
        if traced is None or (done and _most_inputs(traced) > _most_inputs(strands)):
            break
        strands, done = traced, done + 1
    later, select = steps[done:], replace(predictor, model=None, steps=()).select
    quicker = None if later else stock_library(estimator).quicker_input(estimator)
    require(done or quicker, "it has no first step that keeps columns apart")
    return Method(
        f"{CALLED} after one preprocessing",
        [_branch(predictor, steps[:done], strands, quicker)],
        partial(_call, lambda table: select(getattr(estimator, method)(through(later, table)))),
        all(map(is_thread_safe, [estimator, *later])),
    )


def by_reading(predictor: Predictor, width: int) -> Method:
    """Work from the fitted parameters of each estimator, and combine their answers as the wrappers do."""
    require(predictor.labels is None, "it gives only labels")
    require(predictor.front is None, "some of its features make up one column")
    inputs = input_strands([None] * width, predictor.constants)
    branches: list[Branch] = []
    scorers: list[Scorer] = []
    joins: list[Join] = []

    def read(model: Any, method: str, before: tuple[Any, ...]) -> Callable[[Sequence[Work]], Floats]:
        steps, model, method = peel(model, method)
        steps = (*before, *steps)
        wrapper = unwrap(model)
        if wrapper and (join := wrapper.join(method)) and (combine := join.combine):
            joins.append(join)
            members = [read(*member, steps) for member in zip(wrapper.members, join.methods, strict=True)]
            return lambda works: combine([member(works) for member in members])
        if (strands := follow(steps, inputs)) is None:
            raise Unreadable("one of its steps may mix the columns")
        form, position = predictor.forms.of(model, method), len(scorers)
        scorers.append(scorer := _SCORERS[type(form)](form))
        branches.append(_branch(predictor, steps, scorer.prepared(strands), scorer.prepare))
        return lambda works: scorer(works[position])

    # A cluster is sent only what was read.
    answer, selector = (
        read(predictor.model, predictor.method, predictor.steps),
        replace(predictor, model=None, steps=()),
    )
    return Method(
        " and ".join(dict.fromkeys(scorer.name for scorer in scorers)),
        branches,
        lambda works: _select(selector, answer(works)),
        all(join.thread_safe for join in joins),
        scorers,
        # A wrapper that combines answers may do so with any function.
        row_wise=not joins and mixed(branches[0].strands).known,
    )


SHORTCUTS = (by_reading, by_preprocessing_once)
"""Each makes a quicker method for a predictor and the width of its table, or raises `Unreadable`."""


def _most_inputs(strands: Strands) -> int:
    return max(len(strand.inputs) for strand in strands)


def _branch(
    predictor: Predictor, steps: Sequence[Any], strands: Strands, last: Callable[[Matrix], Matrix] | None
) -> Branch:
    def encode(table: pd.DataFrame) -> Matrix:
        encoded = through(steps, predictor.to_model(table))
        return last(encoded) if last else encoded

    return Branch(encode, strands)


def _call(predict: Callable[[Matrix], Floats], works: Sequence[Work]) -> Floats:
    (work,) = works
    (patch,) = work.patches
    count = work.rows.shape[0]
    # A row's points are neighbours, which suits caches and branch prediction.
    rows, points = np.arange(count).repeat(len(patch)), np.tile(np.arange(len(patch)), count)
    return predict(stack(work, [rows], [points])).reshape(count, len(patch), -1).T


def _select(predictor: Predictor, values: Floats) -> Floats:
    """The predictor's outputs, from all of the model's."""
    every = (1,) if predictor.method == "predict_proba" and len(values) == 1 else tuple(range(len(values)))
    if predictor.keep == every and not predictor.opposite:
        return predictor.undo(values) if predictor.undo else values
    values = every_class(values) if every == (1,) else values
    return predictor.select(values.reshape(len(values), -1).T).T.reshape(-1, *values.shape[1:])
