"""From the saved parts, the options and the table to the steps that run before the model, and their inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pdreport.errors import InputError, Problems, counted
from pdreport.models.binding.columns import check_roles, match_inputs
from pdreport.models.binding.inputs import Inputs, Slot, find_slots, read_inputs
from pdreport.models.binding.probes import frame_of
from pdreport.models.chain.assembly import Assembly, Coded, Source, ZeroIsBlank
from pdreport.models.chain.codes import SORTED, TARGET_KEY, Coding, Unnumbered, find_codings, refuse_words
from pdreport.models.chain.planner import Draft, best_draft
from pdreport.models.chain.preparation import first_run, narrowed
from pdreport.models.libraries import is_library_file, library_of
from pdreport.models.libraries.base import Signature, is_a, signature_of
from pdreport.models.libraries.description import signature_in
from pdreport.models.loading.bundles import Part, Saved, load_part
from pdreport.numerals import listing
from pdreport.options import Options
from pdreport.tables.blanks import marker_numbers, with_fills
from pdreport.tables.column_spec import ANY, Need, levels_need
from pdreport.tables.level_counts import LevelCounts
from pdreport.tables.opening import open_table
from pdreport.tables.roles import Roles, find_roles
from pdreport.tables.spelling import match_names
from pdreport.tables.table import Table

_MOST_NAMED = 12


@dataclass(frozen=True)
class Chain:
    """What lies between the table and the model."""

    signature: Signature
    """The columns that it takes."""
    steps: tuple[Any, ...] = ()
    lines: tuple[str, ...] = ()
    """What each step does, in words fit to publish."""
    after: tuple[str, ...] = ()
    """The same for what is done to the prediction."""
    assumed: tuple[str, ...] = ()
    """The steps that name no columns, and were given them in the table's order."""
    sorted_levels: Mapping[str, int] = field(default_factory=dict)
    """How many levels each column has that was numbered in sorted order."""
    target_coding: Coding | None = None
    target_step: Any = None


def join_parts(saved: Saved, table: Table, given: list[pd.Series], options: Options) -> tuple[Chain, Inputs]:
    """`given` has the targets that came from Python and not from the table."""
    attempt = _prepared if options.prepare is not None else _direct
    try:
        chain, inputs = attempt(saved, table, given, options, {})
    except Unnumbered as words:
        if not (options.codes and options.codes.rest_sorted):
            # Columns that were only taken in order may not be the model's at all.
            first = first_names(saved)
            raise words.joined(InputError(fix={} if first.names else {"list": [str(first.count)]})) from None
        chain, inputs = attempt(saved, table, given, options, words.codings)
    if marker_numbers(options) == [0] and library_of(saved.model).absent_is_missing:
        lines = (*chain.lines, "Every 0 is missing, as in a sparse matrix")
        chain = replace(chain, steps=(*chain.steps, ZeroIsBlank()), lines=lines)
    return chain, inputs


def _direct(
    saved: Saved, table: Table, given: list[pd.Series], options: Options, codings: Mapping[str, Coding]
) -> tuple[Chain, Inputs]:
    problems = Problems()
    table = with_fills(table, options)
    roles = find_roles(table.names, options, given, problems)
    chain = problems.attempt(_assemble, saved, table, roles, options, codings, False)
    if chain is None:
        raise problems.error()
    slots = find_slots(saved, chain.steps, chain.signature, table, roles, problems)
    inputs = read_inputs(slots, table, roles, given, options, problems, saved.beside)
    return chain, inputs


def _prepared(
    saved: Saved, table: Table, given: list[pd.Series], options: Options, codings: Mapping[str, Coding]
) -> tuple[Chain, Inputs]:
    problems = Problems()
    roles = find_roles(table.names, options, given, problems)
    slots = [Slot(name, name, ANY, read=True) for name in table.names]
    inputs = read_inputs(slots, with_fills(table, options), roles, given, options, problems, None)
    function = load_part(options.prepare, options)[0].model
    preparation, columns, prepared = first_run(function, inputs.columns, first_names(saved).names or ())
    whole = frame_of(columns)
    if len(prepared) < 2:
        raise InputError(f"--prepare leaves {len(prepared)} of the table's {len(whole):,} rows; expected at least 2.")
    made = open_table(prepared.reset_index(drop=True), (), options, is_library_file)
    chain = _assemble(saved, made, roles, options, codings, True)
    (assembly,) = chain.steps
    slots = find_slots(saved, chain.steps, chain.signature, made, roles, problems, "The table from --prepare")
    problems.check()
    taken = {slot.column: (prepared[slot.column], slot.need) for slot in slots if slot.column and slot.read}
    refuse_words(taken, options, saved.beside)
    preparation = narrowed(preparation, whole, prepared[list(taken)])
    read = [name for name in columns if preparation.fixed is None or name not in preparation.fixed]
    check_roles(set(read), roles, problems)
    problems.check()
    inputs = replace(
        inputs,
        slots=[Slot(name, name, ANY, read=True) for name in read],
        columns={name: columns[name] for name in read},
        ignored=tuple(name for name in columns if name not in read),
        notes=[*inputs.notes, *(need.note for need in assembly.needs.values() if need.note)],
    )
    if len(prepared) < len(whole):
        inputs = inputs.leaving_out(prepared.index.to_numpy(), "--prepare drops them")
    if saved.answer.kind != "value" and roles.target and not given and set(roles.target) <= set(prepared):
        inputs = replace(inputs, targets=[_classes(raw, prepared[raw.name]) for raw in inputs.targets])
    name = library_of(function).display_name(function)
    lines = (f"The function {name} prepares the table".replace(" a function", ""), *chain.lines)
    return replace(chain, signature=signature_of(read), steps=(preparation, assembly), lines=lines), inputs


def _classes(raw: pd.Series, prepared: pd.Series) -> pd.Series:
    """The function may make a classifier's target, such as "good" out of a grade."""
    return prepared.reset_index(drop=True) if prepared.nunique() < raw.nunique() else raw


def first_names(saved: Saved) -> Signature:
    """Those of the columns that come first."""
    steps = saved.of_kind("step")
    return signature_in(steps[0].thing) if steps else saved.signature


def _assemble(
    saved: Saved, table: Table, roles: Roles, options: Options, sorted_codings: Mapping[str, Coding], prepared: bool
) -> Chain:
    """A model that takes the table as it is gets no steps."""
    named = match_inputs(saved.signature, table)
    if not (prepared or saved.groups or options.codes) and (named is None or None not in named):
        return Chain(saved.signature, assumed=("The model",) * bool(named is None and saved.signature.count))
    levels = LevelCounts(table, table.writing(options))
    codings, of_target = find_codings(saved, options, levels, roles.target)
    of_target = next((codings[name] for name in roles.target if name in codings), of_target)
    if prepared:
        # The function may have applied them itself.
        codings = {name: coding for name, coding in codings.items() if levels.is_text(name)}
    codings = {**codings, **sorted_codings}
    columns: dict[str, Source] = {name: codings[name].column(name) if name in codings else name for name in table.names}
    target_step = next((part for part in saved.of_kind("step") if _scales_target(part, roles)), None)
    steps = [part for part in saved.of_kind("step") if part is not target_step]
    with saved.loaded.inspecting():
        draft = best_draft(saved, steps, levels, roles.aside, columns)
    assembly = draft.assembly
    sources = [source for feed in assembly.feeds for source in feed.sources]
    expanded = [codings[name].part for name in draft.expansions if name in codings]
    codings = {source.source: codings[source.source] for source in sources if isinstance(source, Coded)}
    assembly.needs.update({name: coding.need(name) for name, coding in codings.items()} | _ordinal_needs(assembly))
    used = [*draft.parts, target_step, *expanded, *(one.part for one in filter(None, [*codings.values(), of_target]))]
    _check_used(saved, used, draft)
    chain = Chain(
        signature_of(assembly.inputs),
        (assembly,),
        _lines(draft, codings),
        assumed=tuple(draft.assumed),
        sorted_levels={name: len(coding.numbers) for name, coding in codings.items() if coding.by == SORTED},
        target_coding=of_target,
        target_step=target_step and target_step.thing,
    )
    return chain if prepared or chain.lines else replace(chain, signature=saved.signature, steps=())


def _ordinal_needs(assembly: Assembly) -> dict[str, Need]:
    """The table may hold the numbers that a saved OrdinalEncoder gives."""
    return {
        source: replace(need, codes=tuple(range(len(need.levels))))
        for stage in assembly.stages
        if is_a(stage.step, "OrdinalEncoder") and not (stage.step.min_frequency or stage.step.max_categories)
        for source, need in zip(stage.feed.sources, map(levels_need, stage.step.categories_), strict=False)
        if isinstance(source, str) and need.levels is not None and need.levels.dtype.kind == "O" and not need.saw_blank
    }


def _scales_target(part: Part, roles: Roles) -> bool:
    signature = signature_in(part.thing)
    if signature.count != 1 or not hasattr(part.thing, "inverse_transform"):
        return False
    return bool(TARGET_KEY.search(part.name) or match_names(signature.names or [part.name], roles.target)[0])


def _check_used(saved: Saved, used: Sequence[Part | None], draft: Draft) -> None:
    for group in saved.groups:
        lists = [part.thing for part in group.parts if part.kind == "columns"]
        # A list may only repeat the names that the model has.
        repeats = any(None not in match_names(names, fed) for names in lists for fed in draft.feeds)
        if group.asked and not repeats and not any(part in used for part in group.parts):
            first = group.parts[0]
            fault = (
                f"It lists {counted(len(first.thing), 'column')}, and neither the model nor a step takes as many."
                if first.kind == "columns"
                else "No input of the model has its levels. Save it in a dict, under its column's name."
            )
            raise InputError(f"--before {first} does not apply. {fault}")


def _lines(draft: Draft, codings: Mapping[str, Coding]) -> tuple[str, ...]:
    """They name no column that may be a dummy, whose name spells a level."""
    sample = draft.levels.table.sample
    own = {name for name, cells in sample.items() if not cells.isin([0, 1, "0", "1", "True", "False"]).all()}

    def names(columns: Sequence[str]) -> str:
        return (
            listing(columns, most=_MOST_NAMED) if set(columns) <= own and columns else counted(len(columns), "column")
        )

    lines = [
        f"Levels are numbered {by}: {names([name for name in codings if codings[name].by == by])}"
        for by in dict.fromkeys(coding.by for coding in codings.values())
    ]
    if draft.expansions:
        lines.append(
            f"Dummies are made of {names([name for name in draft.levels.table.names if name in draft.expansions])}"
        )
    if any(part.kind == "columns" for part in draft.parts):
        lines.append("A saved list gives the order of the columns")
    for stage, fed in zip(draft.stages, draft.feeds, strict=False):
        lines.append(f"{type(stage.step).__name__} is applied{f' to {names(fed)}' * bool(fed)}")
    return tuple(lines)
