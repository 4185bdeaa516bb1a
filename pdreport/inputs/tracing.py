"""Following each input column through a model's preprocessing, to the first step that says what it holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.inputs.levels import share_known
from pdreport.inputs.libraries import library_of
from pdreport.inputs.libraries.base import is_a
from pdreport.inputs.names import match_names
from pdreport.inputs.schema import ANY, NUMBER, Need, Sample
from pdreport.inputs.structure import is_pipeline, members, signature, steps

Sources = list[int | None]
"""For each column that reaches a step, the model input that it still is, or None if it is derived."""


def trace(model: Any, labels: Sequence[str], sample: Sample) -> tuple[list[Need], set[int]]:
    """What each input must hold, and the positions of those that the model never reads."""
    tracer = _Tracer(labels, sample)
    everything = range(len(labels))
    tracer.follow(model, list(everything), guessed=False)
    return [tracer.need(source) for source in everything], set(everything) - tracer.read


class _Tracer:
    def __init__(self, labels: Sequence[str], sample: Sample) -> None:
        self.read: set[int] = set()
        self._labels, self._sample = labels, sample
        self._needs: dict[int, Need] = {}
        self._imputed: dict[int, Any] = {}

    def need(self, source: int) -> Need:
        need = self._needs.get(source, ANY)
        if source not in self._imputed:
            return need
        marker = self._imputed[source]
        return replace(need, saw_blank=True, blank=marker if marker is None or isinstance(marker, str) else np.nan)

    def follow(self, step: Any, sources: Sources, guessed: bool) -> Sources | None:
        """Note what a step needs. Returns the sources of its output, or None if they cannot be known."""
        if isinstance(step, str) or (is_a(step, "FunctionTransformer") and step.func is None):
            return sources
        if is_pipeline(step):
            return self._pipeline(step, sources, guessed)
        if is_a(step, "ColumnTransformer"):
            return self._columns(step, sources, guessed)
        outputs = [self.follow(member, sources, guessed) for member in members(step)]
        # A stack with passthrough reads the columns itself as well.
        if outputs and not (is_a(step, "_BaseStacking") and step.passthrough):
            return outputs[0] if is_a(step, "FrozenEstimator") else []
        self.read.update(source for source in sources if source is not None)
        if is_a(step, "SimpleImputer"):
            return self._imputer(step, sources, guessed)
        if all(source is None for source in sources):
            return []
        sample = [pd.Series if source is None else self._sample[source] for source in sources]
        needs = library_of(step).needs(step, sample)
        for source, need in zip(sources, needs, strict=False):
            self._record(source, need, guessed)
        return None if all(need is ANY for need in needs) else []

    def _pipeline(self, pipeline: Any, sources: Sources, guessed: bool) -> Sources | None:
        current: Sources | None = sources
        by_name = {self._labels[source]: source for source in sources if source is not None}
        for step in steps(pipeline):
            if current is None and (names := signature(step).names):
                found = match_names(names, list(by_name))
                current, guessed = [None if name is None else by_name[name] for name in found], True
            if current:
                current = self.follow(step, current, guessed)
        return None if guessed else current

    def _columns(self, transformer: Any, sources: Sources, guessed: bool) -> Sources:
        names = getattr(transformer, "feature_names_in_", range(len(sources)))
        positions = {name: position for position, name in enumerate(names)}
        output: Sources = []
        for name, step, selection in transformer.transformers_:
            if isinstance(step, str) and step == "drop":
                continue
            chosen = [sources[position] for position in _selected(positions, selection)]
            passed = self.follow(step, chosen, guessed) if chosen else None
            span = transformer.output_indices_[name]
            width = span.stop - span.start
            output += passed if passed and len(passed) == width else [None] * width
        return output

    def _imputer(self, imputer: Any, sources: Sources, guessed: bool) -> Sources:
        numeric = imputer.statistics_.dtype.kind in "iuf" or imputer.strategy in ("mean", "median")
        for source in sources:
            if source is not None:
                self._imputed[source] = imputer.missing_values
                self._record(source, NUMBER if numeric else ANY, guessed)
        # A column that was wholly blank in training is dropped.
        kept = ~pd.isna(imputer.statistics_) | getattr(imputer, "keep_empty_features", False)
        flags = len(imputer.indicator_.features_) if imputer.add_indicator else 0
        return [source for source, keep in zip(sources, kept, strict=True) if keep] + [None] * flags

    def _record(self, source: int | None, need: Need, guessed: bool) -> None:
        if source is None or need is ANY or (guessed and need.kind != "levels"):
            return
        if guessed:
            need = Need("levels", guessed=True, learn=partial(_confirm, need))
        self._needs[source] = _merge(self._needs.get(source, ANY), need)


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
