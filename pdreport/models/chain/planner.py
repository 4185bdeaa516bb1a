"""Working out, from names and counts alone, which columns each step and the model are given."""

import json
import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations, product
from typing import Any

import pandas as pd

from pdreport.errors import InputError, cause
from pdreport.models.binding.columns import in_order
from pdreport.models.binding.step_inputs import seen_in
from pdreport.models.chain.assembly import Assembly, Coded, Feed, Made, Source, Stage
from pdreport.models.chain.dummies import Expansion, find_expansions
from pdreport.models.chain.trace import find_needs
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import INTERCEPTS, Signature
from pdreport.models.libraries.description import later_names, signature_in
from pdreport.models.loading.bundles import Part, Saved
from pdreport.numerals import listing
from pdreport.tables.column_spec import Need
from pdreport.tables.level_counts import LevelCounts
from pdreport.tables.spelling import match_names

_log = logging.getLogger(__name__)
_MOST_UNORDERED = 5


@dataclass
class Draft:
    """The chain for one order of the steps."""

    saved: Saved
    levels: LevelCounts
    aside: set[str]
    current: dict[str, Source]
    """The columns that there are after the steps so far."""
    former: dict[str, Source] = field(default_factory=dict)
    """Other names for them, and columns that a step has used up."""
    stages: list[Stage] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    """Those that are used."""
    expansions: dict[str, Expansion] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    """The steps that name no columns, and were given them in the table's order."""
    feeds: list[list[str]] = field(default_factory=list)
    """The names of the columns that each stage is given, and then the model."""
    appended: str = ""
    """A step whose new columns have no place among the others."""
    last: Feed = field(init=False)

    def apply(self, part: Part) -> None:
        """A step applies to the columns that it takes, and leaves the others where they are."""
        signature = signature_in(part.thing)
        keyed = (
            match_names([part.name], list(self.current))[0] if signature.count == 1 and not signature.names else None
        )
        feed = self._feed(part.thing, signature, [keyed] if keyed else None)
        names, at = self.feeds[-1], len(self.stages)
        outputs = _names_out(part.thing, None if signature.names else names)
        self.stages.append(Stage(part.thing, feed, len(outputs) if outputs else None))
        self.parts.append(part)
        made: dict[str, Source] = {name: Made(at, index) for index, name in enumerate(outputs)}
        renamed = dict(zip(names, made.values(), strict=True)) if len(names) == len(made) else {}
        self.former |= {name: self.current[name] for name in names if name in self.current}
        if set(made) == set(names):
            self.current |= made
            return
        self.appended = type(part.thing).__name__
        self.former |= renamed | {str(index): source for index, source in enumerate(made.values())}
        self.former |= {name.partition("__")[2]: source for name, source in made.items() if "__" in name}
        self.current = {name: source for name, source in self.current.items() if name not in names} | made

    def finish(self) -> None:
        self.last = self._feed(self.saved.model, self.saved.signature, None)
        sources = self.last.sources
        if self.last.labels and any(isinstance(source, Coded) for source in sources):
            sample = self.levels.table.sample
            heads = [partial(_head, source, sample) for source in sources]
            needs, _ = find_needs([self.saved.model], self.last.labels, heads)
            self.last = replace(self.last, sources=tuple(map(_as_needed, sources, needs)))

    def _feed(self, taker: Any, signature: Signature, names: list[str] | None) -> Feed:
        before = self.stages[-1] if self.stages else None
        named = signature.names is not None and not (signature.numbered and None in self._known(signature.names))
        if names is None and named:
            names = list(signature.names or ())
        # What a step gives goes on whole, if the next takes just as many columns or nothing is known of them.
        if before and (before.width is None or (names is None and signature.count == before.width)):
            at = len(self.stages) - 1
            self.feeds.append([name for name, one in self.current.items() if isinstance(one, Made) and one.stage == at])
            if signature.intercept is None or before.width is None:
                return Feed((Made(at, None),))
            names = self.feeds.pop()
        names = names or self._listed(signature.count) or self._in_order(taker, signature)
        sources = self._find(names, taker if signature.intercept is None else None)
        labels = list(signature.names or (() if signature.count else names))
        if signature.intercept is not None:
            sources.insert(signature.intercept, 1.0)
            labels[signature.intercept : signature.intercept] = ["const"] * bool(labels)
        self.feeds.append(names)
        return Feed(tuple(sources), tuple(labels) or None)

    def _known(self, names: Sequence[str]) -> list[Source | None]:
        columns = self.former | self.current
        found = zip(names, match_names(names, list(columns)), strict=True)
        return [columns[own] if own else 1.0 if name in INTERCEPTS else None for name, own in found]

    def _look_up(self, names: Sequence[str], taker: Any = None) -> tuple[list[Source | None], list[Expansion]]:
        found = self._known(names)
        if not (wanted := [name for name, source in zip(names, found, strict=True) if source is None]):
            return found, []
        own = [name for name in self.levels.table.names if name not in self.aside]
        seen = seen_in(taker, len(names)) if taker is not None else ()
        amounts = {name for name, known in zip(names, seen, strict=False) if known.holds_amounts}
        coded = {one.source: one for one in (self.former | self.current).values() if isinstance(one, Coded)}
        expansions = find_expansions(names, wanted, own, self.levels, amounts, coded)
        dummies = {name: dummy for expansion in expansions for name, dummy in expansion.dummies.items()}
        return [source or dummies.get(name) for name, source in zip(names, found, strict=True)], expansions

    def _find(self, names: Sequence[str], taker: Any) -> list[Source]:
        """A name that the table lacks stays an input, since the model may never read it."""
        found, expansions = self._look_up(names, taker)
        for expansion in expansions:
            self.expansions[expansion.source] = expansion
            if expansion.source in self.current:
                self.former[expansion.source] = self.current.pop(expansion.source)
            self.current |= expansion.dummies
        self.absent += [name for name, source in zip(names, found, strict=True) if source is None]
        return [source or name for name, source in zip(names, found, strict=True)]

    def _listed(self, count: int | None) -> list[str] | None:
        """The columns of a step without names: from a saved list, or else from a later step that takes as many."""
        lists = [part for part in self.saved.of_kind("columns") if count in (None, len(part.thing))]
        fitting = [part for part in lists if part in self.saved.named_alone or None not in self._look_up(part.thing)[0]]
        if len({tuple(part.thing) for part in fitting}) > 1:
            raise InputError(f"More than one saved list could name the columns: {listing(list(map(str, fitting)))}.")
        self.parts += fitting
        if fitting:
            return list(fitting[0].thing)
        later = [*(signature_in(part.thing) for part in self.saved.of_kind("step")), self.saved.signature]
        known = (one.names for one in later if one.names and one.count == count and not one.numbered)
        return next((list(names) for names in known if None not in self._look_up(names)[0]), None)

    def _in_order(self, taker: Any, signature: Signature) -> list[str]:
        name = library_of(taker).display_name(taker)
        offered = [column for column in self.current if column not in self.aside]
        subject = "The model" if taker is self.saved.model else f"The step {name}"
        names = in_order(signature, later_names(taker), offered, self.levels.table, subject, self.saved.beside)
        if signature.count:
            if self.appended and not later_names(taker):
                raise InputError(
                    f"{subject} does not name its inputs, and what {self.appended} makes may have come before or after "
                    f"the other columns. Save these names in the order of training, and give that list with --before: "
                    f"{json.dumps(names, ensure_ascii=False)}"
                )
            self.assumed.append(subject)
        return names

    @property
    def assembly(self) -> Assembly:
        return Assembly(self.stages, self.last, {name: one.need for name, one in self.expansions.items()})

    @property
    def misfed(self) -> int:
        """How many columns of text reach a step that takes numbers."""
        assembly, sample = self.assembly, self.levels.table.sample
        names = assembly.inputs
        needs, _ = find_needs([assembly, self.saved.model], names, [partial(_head, n, sample) for n in names])
        return sum(
            n in sample and need.form == "number" and self.levels.is_text(n)
            for n, need in zip(names, needs, strict=True)
        )

    @property
    def idle(self) -> list[Part]:
        """The steps whose outputs never reach the model."""
        used, pending = set(), list(self.last.sources)
        while pending:
            if isinstance(source := pending.pop(), Made) and source.stage not in used:
                used.add(source.stage)
                pending += self.stages[source.stage].feed.sources
        steps = [part for part in self.parts if part.kind == "step"]
        return [part for at, part in enumerate(steps) if at not in used]

    def computation(self, known: dict[Hashable, int]) -> Hashable:
        """Equal for two drafts that differ only in the order of steps that share no column."""
        numbers: list[int] = []

        def key(feed: Feed) -> Hashable:
            return tuple((numbers[one.stage], one.index) if isinstance(one, Made) else one for one in feed.sources)

        for stage in self.stages:
            numbers.append(known.setdefault((id(stage.step), key(stage.feed)), len(known)))
        return key(self.last)


def _head(source: Source, sample: pd.DataFrame) -> pd.Series:
    return pd.Series(source.codes) if isinstance(source, Coded) else sample.get(source, pd.Series())


def _as_needed(source: Source, need: Need) -> Source:
    """Codes may have been made a category before training."""
    if isinstance(source, Coded) and need.category and need.levels is not None:
        return replace(source, category=tuple(need.levels))
    return source


def best_draft(
    saved: Saved, steps: Sequence[Part], levels: LevelCounts, aside: set[str], columns: dict[str, Source]
) -> Draft:
    """The steps in the one order that works with the fewest assumptions."""
    groups = [[part for part in group.parts if part in steps] for group in saved.groups]
    drafts, errors = [], []
    for order in product(*(_orders(group, levels.table.names) for group in groups)):
        draft = Draft(saved, levels, aside, dict(columns))
        try:
            for part in (part for group in order for part in group):
                draft.apply(part)
            draft.finish()
            if draft.idle and not draft.absent:
                raise InputError(
                    f"The model takes none of the columns that {draft.idle[0]} gives. Leave that step out."
                )
        except InputError as error:
            errors.append(error)
        else:
            drafts.append(draft)
    if not drafts:
        raise InputError(" ".join(filter(None, [str(errors[0]), saved.choosing])), fix=errors[0].fix)
    if len(drafts) == 1:
        return drafts[0]
    faults = [(len(draft.absent), draft.misfed, len(draft.assumed)) for draft in drafts]
    least = min(faults)
    best = [draft for draft, own in zip(drafts, faults, strict=True) if own == least]
    known: dict[Hashable, int] = {}
    if not least[0] and len({draft.computation(known) for draft in best}) > 1:
        how = saved.choosing or "Name each with --before FILE:KEY, in the order applied."
        raise InputError(f"The saved steps work in more than one order: {listing(list(map(str, steps)))}. {how}")
    return best[0]


def _orders(steps: list[Part], names: list[str]) -> list[tuple[Part, ...]]:
    """Steps that are each saved under a column's name keep to that column, so their own order does not matter."""
    keyed = [part for part in steps if match_names([part.name], names)[0]]
    blocks = [[part] for part in steps if part not in keyed] + [keyed] * bool(keyed)
    if len(blocks) > _MOST_UNORDERED:
        listed = listing(list(map(str, steps)))
        raise InputError(f"There are too many saved steps to put in order: {listed}. Name each with --before FILE:KEY.")
    return [tuple(part for block in order for part in block) for order in permutations(blocks)]


def _names_out(step: Any, names: list[str] | None) -> list[str]:
    """Empty if the step does not say."""
    try:
        return list(map(str, step.get_feature_names_out(*[names] * bool(names))))
    except Exception as error:
        _log.info("%s does not name its outputs (%s).", type(step).__name__, cause(error))
        return []
