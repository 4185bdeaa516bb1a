"""Which of a model's inputs get curves, and why the others do not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from pdreport.errors import InputError, did_you_mean
from pdreport.features.grids import Axis, make_axis
from pdreport.features.onehot import OneHot, find_one_hot, one_hot_axis
from pdreport.features.privacy import CATEGORIES, IDENTIFIER, RARE, Privacy, identifies, withheld
from pdreport.options import MIN_LEVEL_ROWS, split_names
from pdreport.report.effects import Skipped
from pdreport.report.values import Value
from pdreport.tables.spelling import spelled_as
from pdreport.threads import over_columns

_UNREAD = "The model does not read it."
_BLANK, _CONSTANT = "It is blank in every row.", "It has the same value in every row."


@dataclass(frozen=True)
class Plan:
    axes: list[Axis]
    skipped: list[Skipped]
    constant: list[Axis]
    """Those that are skipped because they have one value."""

    def pick(self, names: tuple[str, ...], option: str) -> list[Axis]:
        """The features that an option names. A one-hot column stands for its group."""
        known = {name: axis for axis in self.axes for name in (*axis.columns, axis.name)}
        reasons = {skip.name: skip.reason for skip in self.skipped}
        wanted = [spelled_as(name, [*known, *reasons]) for name in split_names(names, [*known, *reasons])]
        problems = [
            f"{option} names {name!r}, which has no curves. {reasons[name]} Leave it out."
            if name in reasons
            else f"{option} names {name!r}, which is not an input of the model.{did_you_mean(name, known)}"
            for name in wanted
            if name not in known
        ]
        if problems:
            raise InputError(*problems)
        return list({known[name].name: known[name] for name in wanted}.values())


def plan_features(
    X: pd.DataFrame,
    size: int,
    *,
    categorical: Collection[str],
    unread: Collection[str],
    identifier: str | None,
    privacy: Privacy | None,
    special: Mapping[str, Sequence[float]],
    cores: int,
) -> Plan:
    """Give each input a grid or a reason. Without `privacy` nothing is published, and identifiers are left out."""
    columns, least_rows = dict(X.items()), MIN_LEVEL_ROWS if privacy else 1
    one_hot = find_one_hot(columns, [name for name in columns if name not in unread], least_rows)
    group_of = {column: group for group in one_hot for column in group.levels}

    def axis_of(name: str, least_rows: int, exact: bool, as_levels: bool = False) -> Axis:
        if name in group_of:
            return one_hot_axis(group_of[name], X, size, least_rows)
        as_levels, codes = as_levels or name in categorical, special.get(name, ())
        return make_axis(columns[name], size, as_levels=as_levels, least_rows=least_rows, exact=exact, codes=codes)

    def first_axis(name: str) -> Axis | None:
        if name in unread or (name in group_of and name != next(iter(group_of[name].levels))):
            return None
        return axis_of(name, least_rows, privacy is None or name in privacy.publish)

    plan = Plan([], [], [])
    for name, axis in zip(columns, over_columns(first_axis, columns, len(X), cores), strict=True):
        group = group_of.get(name)
        if name in unread:
            plan.skipped.append(Skipped(name, _UNREAD))
        if axis is None:
            continue
        reason = IDENTIFIER if name == identifier else privacy.reason(axis, X) if privacy else identifies(axis, X)
        if axis.rare_levels and len(axis.grid) - (None in axis.grid and bool(reason)) < 2:
            # Such levels cannot be named, but they can still move predictions.
            axis, reason = axis_of(name, 1, True), reason or RARE
        elif reason and axis.lattice:
            axis = axis_of(name, 1, True, True) if reason == CATEGORIES else axis_of(name, least_rows, True)
        if group:
            plan.skipped.extend(_members(group, [] if reason else axis.grid))
        if len(axis.grid) < 2:
            plan.skipped.append(Skipped(axis.name, _BLANK if axis.grid == [None] else _CONSTANT))
            plan.constant.append(axis)
        elif reason and not privacy:
            plan.skipped.append(Skipped(axis.name, f"{reason}."))
        else:
            plan.axes.append(withheld(axis, X, reason) if reason else axis)
    return plan


def _members(group: OneHot, shown: list[Value]) -> list[Skipped]:
    """A one-hot column's name spells its level, so those that are off the grid are counted, not named."""
    named = [column for column, level in group.levels.items() if level in shown]
    entries = [Skipped(column, f"It is swept as one level of the feature {group.name}.") for column in named]
    if unnamed := len(group.levels) - len(named):
        reason = "They stand for levels that are private, too rare or too many to show. The model still receives them."
        entries.append(Skipped(f"{group.name} ({unnamed} unnamed one-hot columns)", reason))
    return entries
