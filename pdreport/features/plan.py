"""Which of a model's inputs get curves, and why the others do not."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from pdreport.errors import InputError, did_you_mean
from pdreport.features.grids import Axis, make_axis
from pdreport.features.onehot import OneHot, find_one_hot, one_hot_axis
from pdreport.features.privacy import IDENTIFIER, names_rows, why_private
from pdreport.options import MIN_LEVEL_ROWS, split_names
from pdreport.report.schema import Skipped, Value
from pdreport.tables.spelling import spelled_as

_UNREAD = "The model does not read it."


@dataclass(frozen=True)
class Plan:
    axes: list[Axis]
    skipped: list[Skipped]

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
    least_rows: int,
) -> Plan:
    """Give each input a grid or a reason. Levels with fewer than `least_rows` rows are left off grids."""
    columns = dict(X.items())
    one_hot = find_one_hot(columns, [name for name in columns if name not in unread], least_rows)
    group_of = {column: group for group in one_hot for column in group.levels}
    plan = Plan([], [])
    for name, column in columns.items():
        group = group_of.get(name)
        if group is None:
            axis = make_axis(column, size, as_levels=name in categorical, least_rows=least_rows)
            reason = IDENTIFIER if name == identifier else _UNREAD if name in unread else why_private(axis, column)
        elif name == next(iter(group.levels)):
            axis = one_hot_axis(group, X, size, least_rows)
            reason = IDENTIFIER if names_rows(axis, len(X)) else None
            plan.skipped.extend(_members(group, [] if reason else axis.grid))
        else:
            continue
        if reason := reason or _why_flat(axis):
            plan.skipped.append(Skipped(axis.name, reason))
        else:
            plan.axes.append(axis)
    return plan


def _members(group: OneHot, shown: list[Value]) -> list[Skipped]:
    """A one-hot column's name spells its level, so those that are off the grid are counted, not named."""
    named = [column for column, level in group.levels.items() if level in shown]
    entries = [Skipped(column, f"It is swept as one level of the feature {group.name}.") for column in named]
    if unnamed := len(group.levels) - len(named):
        reason = "They stand for levels that are too rare or too many to show. The model still receives them."
        entries.append(Skipped(f"{group.name} ({unnamed} unnamed one-hot columns)", reason))
    return entries


def _why_flat(axis: Axis) -> str | None:
    if len(axis.grid) > 1:
        return None
    if axis.rare_levels:
        return f"It has fewer than two levels with {MIN_LEVEL_ROWS} or more rows, and rarer levels are not named."
    return "It is blank in every row." if axis.grid == [None] else "It has the same value in every row."
