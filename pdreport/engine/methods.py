"""The ways of computing a model's curves, quickest first."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.algebra import neighbours, network, radial
from pdreport.engine.kinds import is_thread_safe, kind
from pdreport.engine.lineage import Sources, is_row_wise, move_patches, own_sources, trace
from pdreport.engine.links import every_class
from pdreport.engine.scorer import Scorer, Stacked
from pdreport.engine.tables import Patch, Table, Work
from pdreport.engine.trees import readers as trees
from pdreport.engine.wrappers import Core, open_ensemble, peel
from pdreport.inputs.predictor import Predictor

_READERS = trees.READERS | network.READERS | radial.READERS | neighbours.READERS
_FEWEST_ROWS = 64


def _sklearn_settings() -> dict[str, Any]:
    return dict(sys.modules["sklearn"].get_config()) if "sklearn" in sys.modules else {}


@dataclass(frozen=True)
class Calculation:
    """All that a thread or a worker needs to turn rows and patches into curves."""

    scorers: tuple[Scorer, ...]
    combine: Callable[[list[Floats]], Floats]
    thread_safe: bool
    settings: dict[str, Any] = field(default_factory=_sklearn_settings)
    """scikit-learn's, which it keeps for each thread apart."""

    @property
    def uses_libraries(self) -> bool:
        return any(scorer.uses_libraries for scorer in self.scorers)

    def __call__(self, works: Sequence[Work]) -> Floats:
        """(outputs, points, rows), from one Work for each scorer."""
        sklearn = sys.modules.get("sklearn")
        with sklearn.config_context(**self.settings) if sklearn else nullcontext():
            return self.combine([scorer(work) for scorer, work in zip(self.scorers, works, strict=True)])


@dataclass(frozen=True)
class Part:
    """A scorer, and the way from the data's columns to its own."""

    scorer: Scorer
    steps: tuple[Any, ...]
    sources: Sources


@dataclass(frozen=True)
class Method:
    parts: Sequence[Part]
    calculation: Calculation
    to_model: Callable[[pd.DataFrame], Table] | None
    """None if the scorer takes the data as it is, and so needs no check against the model."""
    row_wise: bool = False
    """It runs no unknown code, so a model that agrees with it is neither random nor swayed by other rows."""

    @property
    def name(self) -> str:
        return " and ".join(dict.fromkeys(part.scorer.name for part in self.parts))

    @property
    def columns_read(self) -> list[int]:
        return sorted(frozenset().union(*(inputs for part in self.parts for inputs in part.sources)))

    def pays_off(self, predictions: int) -> bool:
        return any(part.scorer.pays_off(predictions * len(self.parts)) for part in self.parts)

    def task_size(self, rows: int, points: int, lanes: int) -> tuple[int, int] | None:
        """The rows and sweeps of a task, such that all lanes get as many. None means by measurement."""
        sizes = [size for part in self.parts if (size := part.scorer.task_size(points))]
        if not sizes:
            return None
        most_rows, most_sweeps = map(min, zip(*sizes, strict=True))
        tasks = lanes * math.ceil(rows / (lanes * most_rows))
        return max(math.ceil(rows / tasks), min(most_rows, _FEWEST_ROWS)), most_sweeps

    def can_sweep(self, patches: Sequence[Patch]) -> list[bool]:
        moved = [move_patches(patches, part.sources) for part in self.parts]
        return [all(patch is not None for patch in each) for each in zip(*moved, strict=True)]

    def load(self, table: pd.DataFrame, rows: int, patches: Sequence[Patch]) -> list[Work]:
        """Preprocess the rows and the grid below them, once for all sweeps."""
        works = []
        for part in self.parts:
            encoded = self.to_model(table) if self.to_model else table
            encoded = part.scorer.prepare(_transform(part.steps, encoded))
            if encoded.shape != (len(table), len(part.sources)):
                raise ValueError("The preprocessing gave a table of an unexpected shape.")
            moved = move_patches(patches, part.sources)
            works.append(Work.split(encoded, rows, (patch for patch in moved if patch is not None)))
        return works


def plain(predictor: Predictor, width: int) -> Method:
    """Call the whole model on every changed row. This always applies."""
    scorer = Stacked(predictor)
    calculation = Calculation((scorer,), itemgetter(0), is_thread_safe(predictor.model))
    return Method([Part(scorer, (), own_sources(width))], calculation, None)


def _inputs(predictor: Predictor, width: int) -> Sources:
    """The sources of the columns that the model is given."""
    sources = own_sources(width)
    for position, _, _ in predictor.constants:
        sources.insert(position, frozenset())
    return sources


def _from_structure(predictor: Predictor, width: int) -> Method | None:
    """Read the fitted parameters, and never call the model."""
    parts: list[Part] = []
    combine = _take_apart(Core(predictor.model, predictor.method), _inputs(predictor, width), parts)
    if combine is None or predictor.labels is not None:
        return None
    selector = replace(predictor, model=None)  # A cluster is sent only the parts.

    def finish(answers: list[Floats]) -> Floats:
        values = combine(answers)
        every = tuple(range(len(values)))
        if selector.method == "predict_proba" and len(values) == 1:
            every = (1,)
        if selector.keep == every and not selector.opposite:
            return values
        values = every_class(values) if every == (1,) else values
        return selector.select(values.reshape(len(values), -1).T).T.reshape(-1, *values.shape[1:])

    calculation = Calculation(tuple(part.scorer for part in parts), finish, thread_safe=True)
    # A wrapper that combines answers may do so with any function.
    row_wise = isinstance(combine, itemgetter) and all(map(is_row_wise, parts[0].steps))
    return Method(parts, calculation, predictor.to_model, row_wise)


def _take_apart(core: Core, inputs: Sources, parts: list[Part]) -> Callable[[list[Floats]], Floats] | None:
    """Add a part for each estimator in a model. Returns the way from all parts' answers to the model's."""
    core = peel(core)
    if ensemble := open_ensemble(core.model, core.method):
        members = [_take_apart(Core(*member, core.steps), inputs, parts) for member in ensemble.members]
        found, combine = [member for member in members if member], ensemble.combine
        if len(found) < len(members):
            return None
        return lambda answers: combine([member(answers) for member in found])
    reader, sources = _READERS.get(kind(core.model)), trace(core.steps, inputs)
    if not reader or sources is None or not (scorer := reader(core.model, core.method)):
        return None
    parts.append(Part(scorer, core.steps, scorer.lineage(sources)))
    return itemgetter(len(parts) - 1)


def _patched(predictor: Predictor, width: int) -> Method | None:
    """Run the steps that keep columns apart once, and the rest of a pipeline on every changed row."""
    core = peel(Core(predictor.model, predictor.method))
    sources, done = _inputs(predictor, width), 0
    for step in core.steps:
        traced = trace([step], sources)
        if traced is None or (done and max(map(len, traced)) > max(map(len, sources))):
            break
        sources, done = traced, done + 1
    if not done:
        return None
    rest = Core(core.model, core.method, core.steps[done:])
    scorer = Stacked(
        partial(_predict, rest, replace(predictor, model=None).select),
        "stacked prediction after one preprocessing",
    )
    safe = all(map(is_thread_safe, [rest.model, *rest.steps]))
    calculation = Calculation((scorer,), itemgetter(0), safe)
    return Method([Part(scorer, core.steps[:done], sources)], calculation, predictor.to_model)


def _predict(core: Core, select: Callable[[Any], Floats], table: Table) -> Floats:
    return select(getattr(core.model, core.method)(_transform(core.steps, table)))


def _transform(steps: Sequence[Any], table: Table) -> Table:
    for step in steps:
        table = step.transform(table)
    return table


SHORTCUTS = (_from_structure, _patched)
"""Each makes a quicker method for a predictor and the width of its data, if it can."""
