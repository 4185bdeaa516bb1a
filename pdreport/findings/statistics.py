"""Weighted summaries and their 95% intervals."""

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.report.schema import Estimate

Z95 = 1.959964


def margin(values: Floats, weights: Floats) -> Floats:
    """Half the 95% interval of the weighted mean over the first axis."""
    share = weights / weights.sum()
    result: Floats = Z95 * np.sqrt(share**2 @ (values - share @ values) ** 2)
    return result


def estimate(values: Floats, weights: Floats) -> Estimate:
    """The weighted mean of (rows,) values."""
    mean, half = float(np.average(values, weights=weights)), float(margin(values, weights))
    return Estimate(mean, mean - half, mean + half)


def group_means(curves: Floats, member: Ints, weights: Floats, groups: int | None = None) -> Floats:
    """(groups, points): the weighted mean of each group's (rows, points) curves."""
    inside = (member == np.arange(groups or member.max() + 1)[:, None]) * weights
    means: Floats = inside @ curves / (inside.sum(axis=1, keepdims=True) + 1e-300)
    return means


def group_shares(member: Ints, weights: Floats) -> Floats:
    """(groups,), summing to 1."""
    shares: Floats = np.bincount(member, weights) / weights.sum()
    return shares


def bounded(figure: Estimate, least: float, most: float) -> Estimate:
    return Estimate(*(float(min(max(end, least), most)) for end in (figure.value, figure.low, figure.high)))
