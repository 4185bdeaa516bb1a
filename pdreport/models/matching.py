"""Deciding which of the table's columns are the model's inputs, and which play another part."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from pdreport.errors import InputError, Problems, counted, did_you_mean, quoted
from pdreport.models.library import Signature
from pdreport.options import Options, split_names
from pdreport.tables.spelling import match_names
from pdreport.tables.table import Loading, Table

MAX_FEATURES = 5_000

_SET_ASIDE = "Name each column that is not an input with --target, --id or --drop."


@dataclass(frozen=True)
class Roles:
    """The columns that options name, as the table spells them."""

    target: tuple[str, ...]
    id: tuple[str, ...]
    drop: tuple[str, ...]
    weights: tuple[str, ...]
    group_by: tuple[str, ...]

    @property
    def aside(self) -> set[str]:
        """What a model without names does not get."""
        return {*self.target, *self.id, *self.drop, *self.weights}


def named_in(options: Options) -> list[str]:
    """Every column name that the options may mean."""
    given = [*options.target, *options.drop, *options.group_by, *filter(None, (options.id, options.weights))]
    return [*given, *split_names(given, ())]


def find_roles(names: list[str], options: Options, problems: Problems) -> Roles:
    def find(option: str, given: list[str]) -> tuple[str, ...]:
        found = match_names(given, names)
        for name, column in zip(given, found, strict=True):
            if column is None:
                hint = did_you_mean(name, names) or f" Its columns are {quoted(names)}."
                problems.add(f"--{option} names {name!r}, which the table does not have.{hint}")
        return tuple(column for column in found if column is not None)

    return Roles(
        target=find("target", split_names(options.target, names)),
        id=find("id", [options.id] if options.id else []),
        drop=find("drop", split_names(options.drop, names)),
        weights=find("weights", [options.weights] if options.weights else []),
        group_by=find("group-by", split_names(options.group_by, names)),
    )


def by_name(signature: Signature, table: Table) -> list[str | None] | None:
    """The table's column for each input, or None if the columns have to be taken in order."""
    if signature.names is None or not table.has_header:
        return None
    found = match_names(signature.names, table.names)
    return None if signature.numbered and None in found else found


def in_order(signature: Signature, later: tuple[str, ...], table: Table, roles: Roles) -> list[str]:
    """The inputs of a model without names. `later` has the names that a later step knows, if any."""
    aside = roles.aside
    columns = [name for name in table.names if name not in aside and not re.fullmatch(r"Unnamed: 0(\.\d+)?", name)]
    if signature.intercept is not None and len(columns) - 1 == signature.count:
        ones = pd.to_numeric(table.sample[columns[signature.intercept]], errors="coerce") == 1
        if ones.all():
            del columns[signature.intercept]
    check_features(signature.count or len(columns))
    if not columns or signature.count not in (None, len(columns)):
        takes = f"takes {counted(signature.count, 'column')}" if signature.count else "takes columns"
        fix = _SET_ASIDE if len(columns) > (signature.count or 0) else "Give the columns that it was trained on."
        raise InputError(
            f"The model {takes} in order, with no names to match, but the table offers {len(columns):,}: "
            f"{quoted(columns, 60) or 'none'}. {fix}"
        )
    ordered = match_names(later, columns)
    if len(later) == len(columns) and None not in ordered:
        return [name for name in ordered if name is not None]
    return columns


def with_model_names(table: Table, signature: Signature) -> Table:
    """An array or a file without a header takes the model's names, if it has as many columns."""
    if table.has_header or signature.numbered or len(signature.names or ()) != len(table.names):
        return table
    own = dict(zip(signature.names or (), table.names, strict=True))
    renamed = {number: name for name, number in own.items()}

    def load(forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
        loaded, notes = table.load({own[name]: form for name, form in forms.items()})
        assumed = [] if table.typed else ["The table has no header, so its columns were taken in order."]
        return {renamed[name]: cells.rename(renamed[name]) for name, cells in loaded.items()}, [*notes, *assumed]

    return replace(table, sample=table.sample.rename(columns=renamed), load=load, has_header=True)


def check_inputs(read: dict[str, str | None], table: Table, roles: Roles, problems: Problems) -> None:
    """`read` has the table's column for each input that the model reads."""
    used = set(read.values())
    spare = [name for name in table.names if name not in used]
    if absent := [name for name, column in read.items() if column is None]:
        problems.add(*_absent(absent, spare, len(read)))
    for option, names in (("target", roles.target), ("drop", roles.drop)):
        if clashing := [name for name in names if name in used]:
            problems.add(
                f"--{option} names {quoted(clashing)}, which the model takes as input. Remove it from "
                f"--{option}{'; --features limits what is reported' if option == 'drop' else ''}."
            )
    for later, name in table.repeated.items():
        if name in used | {*roles.target, *roles.weights} and later not in used | roles.aside:
            problems.add(f"The table has more than one column named {name!r}. Rename or remove all but one.")


def _absent(absent: list[str], spare: list[str], inputs: int) -> list[str]:
    encoded = [column for column in spare if any(name.startswith(f"{column}_") for name in absent)]
    dummies = [name for name in absent if name.startswith(tuple(f"{column}_" for column in encoded))]
    others = [name for name in absent if name not in set(dummies)]
    problems = []
    if dummies:
        problems.append(
            f"The model takes {quoted(dummies, 6)}, which seem to be made from the table's "
            f"{quoted(encoded, 6)}. Save the table after that step, or put it and the model in one Pipeline."
        )
    hints = {name: did_you_mean(name, spare) for name in others[:20]}
    problems += [
        f"The table has no column {name!r}, which the model takes.{hint} If so, rename it."
        for name, hint in hints.items()
        if hint
    ]
    if rest := [name for name in others if not hints.get(name)]:
        fix = (
            "Check that it belongs to this model, and has a header."
            if len(absent) == inputs
            else "Add what is missing."
        )
        has = f" Its other columns are {quoted(spare)}." if spare else ""
        problems.append(f"The table lacks {quoted(rest)}, which the model takes.{has} {fix}")
    return problems


def check_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(
            f"The model has {count:,} inputs, and the limit is {MAX_FEATURES:,}. If they are encoded from "
            "fewer columns, save the encoder and the model as one Pipeline and give the original columns."
        )
