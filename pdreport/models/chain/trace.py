"""Following each input column through a model's preprocessing.

One trace answers two questions: what must an input hold, and which later columns does a change in it reach?
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.models.chain.assembly import Assembly, Feed, Made, Source, ZeroIsBlank
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import Heads, is_a, stock_class
from pdreport.models.libraries.description import signature_in
from pdreport.models.libraries.wrappers import is_passthrough, unwrap
from pdreport.tables.column_spec import ANY, Need
from pdreport.tables.spelling import match_names, share_known


@dataclass(frozen=True)
class Strand:
    """One column on its way through the steps."""

    inputs: frozenset[int]
    """The positions of the inputs that it is computed from."""
    label: str | None = None
    """Set while it still is that one input, as it was given."""
    guessed: bool = False
    """It is taken for that input only by its name, since code that cannot be inspected came before."""
    known: bool = True
    """Every step so far is known to treat each row alone, and not at random."""


Strands: TypeAlias = list[Strand]
Visit: TypeAlias = Callable[[Any, Strands], None]


def mixed(strands: Iterable[Strand], *, known: bool = True) -> Strand:
    """A column that is computed from all of these."""
    strands = list(strands)
    inputs = frozenset[int]().union(*(strand.inputs for strand in strands))
    return Strand(inputs, known=known and all(strand.known for strand in strands))


def input_strands(labels: Sequence[str | None], constants: Iterable[tuple[int, Any, float]] = ()) -> Strands:
    """The columns that a model is given: its inputs, and a predictor's constants among them."""
    strands = [Strand(frozenset([at]), label) for at, label in enumerate(labels)]
    for position, _, _ in constants:
        strands.insert(position, Strand(frozenset()))
    return strands


def follow(steps: Iterable[Any], strands: Strands, visit: Visit = lambda *_: None) -> Strands | None:
    """The columns after all the steps, or None if a step may mix them freely.

    `visit` is shown each transformer or estimator that reads columns, with those columns.
    """
    current: Strands | None = strands
    lost = False
    for step in steps:
        if current is None:
            current, lost = _by_name(step, strands), True
        if current is not None:
            current = _follow_one(step, current, visit)
    return None if lost else current


def _follow_one(step: Any, strands: Strands, visit: Visit) -> Strands | None:
    name = stock_class(step, "sklearn")
    if isinstance(step, Assembly):
        return feed_strands(step, strands, visit)[-1]
    if is_passthrough(step) or isinstance(step, ZeroIsBlank) or (name == "FunctionTransformer" and step.func is None):
        return strands
    if is_a(step, "ColumnTransformer"):
        traced = _by_column(step, strands, visit)
        return traced if name else None
    # RFE wraps an estimator, but what it hands on is only a choice of columns.
    if is_a(step, "RFE") or not (wrapper := unwrap(step)):
        visit(step, strands)
        return _RULES[name](step, strands) if name in _RULES else None
    outputs = [follow([*wrapper.steps, member], strands, visit) for member in wrapper.members]
    if wrapper.reads_columns:
        visit(step, strands)
    if name is None or None in outputs:
        return None
    return outputs[0] if wrapper.alike else _derived([strand for output in outputs for strand in output or ()])


def feed_strands(assembly: Assembly, strands: Strands, visit: Visit = lambda *_: None) -> list[Strands | None]:
    """The columns of each of its feeds. `strands` are those of its inputs."""
    given = dict(zip(assembly.inputs, strands, strict=True))
    outputs: list[Strands | None] = []

    def strand(source: Source) -> Strand:
        if isinstance(source, Made):
            return (outputs[source.stage] or [])[source.index or 0]
        if isinstance(source, float):
            return Strand(frozenset())
        return given[source] if isinstance(source, str) else mixed([given[source.source]])

    def fed(feed: Feed) -> Strands | None:
        return list(map(strand, feed.sources)) if feed.whole is None else outputs[feed.whole]

    for stage in assembly.stages:
        inputs = fed(stage.feed)
        traced = inputs and follow([stage.step], inputs, visit)
        if stage.width and len(traced or ()) != stage.width:
            traced = [mixed(inputs or strands, known=False)] * stage.width
        outputs.append(traced)
    return list(map(fed, assembly.feeds))


def _by_name(step: Any, strands: Strands) -> Strands | None:
    """After unknown code, a step that names its columns may be reading the inputs of those names."""
    inputs = {strand.label: strand for strand in strands if strand.label is not None}
    names = signature_in(step).names if inputs else None
    if not names:
        return None
    found = match_names(names, list(inputs))
    return [Strand(frozenset()) if name is None else replace(inputs[name], guessed=True) for name in found]


def _by_column(transformer: Any, strands: Strands, visit: Visit) -> Strands:
    """The outputs of a branch that is not understood depend on all of its inputs."""
    traced: Strands = []
    for (name, branch, _), positions in zip(
        transformer.transformers_, branch_columns(transformer, len(strands)), strict=True
    ):
        chosen = [strands[position] for position in positions]
        outputs = _follow_one(branch, chosen, visit) if chosen else None
        span = transformer.output_indices_[name]
        width = span.stop - span.start
        traced += outputs if outputs and len(outputs) == width else [mixed(chosen, known=False)] * width
    return traced


def branch_columns(transformer: Any, width: int) -> list[list[int]]:
    """For each branch of a ColumnTransformer, the positions of the columns that it takes."""
    positions = {name: at for at, name in enumerate(getattr(transformer, "feature_names_in_", range(width)))}
    return [[] if branch == "drop" else _selected(positions, chosen) for _, branch, chosen in transformer.transformers_]


def _selected(positions: dict[Any, int], selection: Any) -> list[int]:
    """The positions that a ColumnTransformer's selection of names, positions or flags stands for."""
    if isinstance(selection, slice):
        by_name = isinstance(selection.start, str) or isinstance(selection.stop, str)
        series = pd.Series(positions)
        return list((series.loc if by_name else series.iloc)[selection])
    selection = [selection] if np.isscalar(selection) else list(selection)
    if all(isinstance(item, str) for item in selection):
        return [positions[name] for name in selection]
    return list(np.arange(len(positions))[selection].tolist())


def _derived(strands: Strands, counts: Any = 1) -> Strands:
    """So many new columns from each."""
    changed = [Strand(strand.inputs, known=strand.known) for strand in strands]
    return [changed[column] for column in np.arange(len(strands)).repeat(counts)]


def _imputer(imputer: Any, strands: Strands) -> Strands:
    # A column that was blank throughout training has no statistic, and is dropped.
    kept = ~pd.isna(imputer.statistics_) | imputer.keep_empty_features
    flags = _indicator(imputer.indicator_, strands) if imputer.add_indicator else []
    return [strand for strand, keep in zip(strands, kept, strict=True) if keep] + flags


def _indicator(indicator: Any, strands: Strands) -> Strands:
    return _derived([strands[column] for column in indicator.features_])


def _function(transformer: Any, strands: Strands) -> Strands | None:
    function = transformer.func
    elementwise = isinstance(function, np.ufunc) and function.nin == 1 and not transformer.kw_args
    return _derived(strands) if elementwise else None


_ONE_FOR_ONE = """
    StandardScaler MinMaxScaler MaxAbsScaler RobustScaler PowerTransformer QuantileTransformer Binarizer OrdinalEncoder
"""
_SELECTORS = """
    SelectKBest SelectPercentile SelectFromModel VarianceThreshold RFE RFECV SequentialFeatureSelector
    GenericUnivariateSelect
"""
_RULES: dict[str, Callable[[Any, Strands], Strands | None]] = {
    **dict.fromkeys(_ONE_FOR_ONE.split(), lambda _, strands: _derived(strands)),
    **dict.fromkeys(_SELECTORS.split(), lambda step, strands: _derived(strands, step.get_support())),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": lambda step, strands: _derived(strands, getattr(step, "_n_features_outs", 1)),
    "TargetEncoder": lambda step, strands: _derived(strands, len(step.encodings_) // len(strands)),
    "SplineTransformer": lambda step, strands: _derived(strands, step.n_features_out_ // len(strands)),
    "KBinsDiscretizer": lambda step, strands: _derived(strands, step.n_bins_ if "onehot" in step.encode else 1),
    "FunctionTransformer": _function,
}


def find_needs(chain: Sequence[Any], labels: Sequence[str], heads: Heads) -> tuple[list[Need], set[int]]:
    """What each input of some steps and their model must hold, and the positions of those that are never read."""
    needs = [ANY] * len(labels)
    unread = set(range(len(labels)))
    markers: dict[int, Any] = {}

    def visit(step: Any, strands: Strands) -> None:
        unread.difference_update(*(strand.inputs for strand in strands))
        inputs = {at: min(strand.inputs) for at, strand in enumerate(strands) if strand.label is not None}
        if not inputs:
            return
        if is_a(step, "SimpleImputer"):
            markers.update(dict.fromkeys(inputs.values(), step.missing_values))
        own = library_of(step).needs(
            step, [heads[inputs[at]] if at in inputs else pd.Series for at in range(len(strands))]
        )
        for at, need in enumerate(own):
            if at in inputs and need is not ANY:
                needs[inputs[at]] = _merge(needs[inputs[at]], _guessed(need) if strands[at].guessed else need)

    follow(chain, input_strands(labels), visit)
    for at, marker in markers.items():
        blank = marker if marker is None or isinstance(marker, str) else np.nan if pd.isna(marker) else float(marker)
        needs[at] = replace(needs[at], saw_blank=True, blank=blank)
    own = chain[0].needs if isinstance(chain[0], Assembly) else {}
    return [own.get(label, need) for label, need in zip(labels, needs, strict=True)], unread


def _guessed(need: Need) -> Need:
    return Need("levels", guessed=True, learn=partial(_confirm, need)) if need.kind == "levels" else ANY


def _merge(first: Need, second: Need) -> Need:
    """One need for a column that several steps read, such as the same encoder fitted on several folds."""
    kinds = ("any", "number", "codes", "text", "levels")
    strong, weak = sorted(
        (first, second),
        key=lambda need: (need is not ANY, not need.guessed, kinds.index(need.kind), need.category),
        reverse=True,
    )
    if strong.levels is None or weak.levels is None or strong.levels.equals(weak.levels):
        return strong
    extra = weak.levels.difference(strong.levels, sort=False)
    return replace(strong, levels=strong.levels.append(extra)) if len(extra) else strong


def _confirm(need: Need, cells: pd.Series) -> Need:
    """A later step's levels hold for a column of the same name only if its cells are spelled as they are."""
    if need.levels is None or share_known(cells, need.levels, exactly=True) <= 0.5:
        return ANY
    return replace(need, guessed=True, blank=np.nan)
