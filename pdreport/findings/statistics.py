"""Weighted summaries and their 95% intervals."""

from math import exp, hypot, log
from statistics import NormalDist

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, sum_of_squares
from pdreport.report.values import Estimate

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


def summands_of(curves: Floats, weights: Floats) -> Floats:
    """(2 + points, rows). Summed over any rows, they give their count, their weight and their weighted curves."""
    return np.vstack([np.ones(len(curves)), weights, curves.T * weights])


def between_groups(curves: Floats, member: Ints, weights: Floats) -> float:
    """The weighted sum of squares of centred (rows, points) curves that the groups' means explain."""
    return sum_of_squares(group_means(curves, member, weights), np.bincount(member, weights).astype(float))


def bounded(figure: Estimate, least: float, most: float) -> Estimate:
    return Estimate(*(float(min(max(end, least), most)) for end in (figure.value, figure.low, figure.high)))


def proportion(hits: Floats | Bools, weights: Floats) -> Estimate:
    return wilson(float(np.average(hits, weights=weights)), effective_rows(weights))


def wilson(rate: float, rows: float) -> Estimate:
    """Wilson's interval, which stays honest when every row is a hit or none is."""
    prior = Z95**2 / rows
    half = max(prior * rate * (1 - rate) + prior**2 / 4, 0) ** 0.5
    middle = rate + prior / 2
    return Estimate(rate, min(rate, (middle - half) / (1 + prior)), max(rate, (middle + half) / (1 + prior)))


def effective_rows(weights: Floats) -> float:
    """How many rows of equal weight would say as much."""
    return float(weights.sum() ** 2 / (weights @ weights))


def student(freedom: float) -> float:
    """What takes the place of 1.96 when the spread is itself estimated. It is within 1% of Student's t from 2 up."""
    if freedom < 2:
        return 12.706
    return Z95 + 2.372 / freedom + 2.823 / freedom**2 + 3.55 / freedom**3


def beyond_chance(tries: int, level: float) -> float:
    """The distance, in standard errors, that any of so many tries exceeds either way with that probability."""
    return NormalDist().inv_cdf(1 - level / (2 * max(tries, 1)))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The first less the second, which is independent of it."""
    gap = first.value - second.value
    below = hypot(first.value - first.low, second.high - second.value)
    return Estimate(gap, gap - below, gap + hypot(first.high - first.value, second.value - second.low))


def ratio(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent rates, the second above 0."""
    if min(first.low, second.low) <= 0:
        return Estimate(first.value / second.value, 0, first.high / (second.low if second.low > 0 else second.value))
    logs = difference(*(Estimate(log(one.value), log(one.low), log(one.high)) for one in (first, second)))
    return Estimate(first.value / second.value, exp(logs.low), exp(logs.high))


def stretched(figure: Estimate, factor: float) -> Estimate:
    return Estimate(figure.value, *(figure.value + factor * (end - figure.value) for end in (figure.low, figure.high)))
