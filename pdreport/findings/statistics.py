"""Weighted summaries and their 95% intervals."""

from collections.abc import Sequence
from itertools import permutations
from math import exp, hypot, log
from statistics import NormalDist

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, sum_of_squares
from pdreport.findings.thresholds import BY_CHANCE
from pdreport.report.conclusions import Result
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
    summands = np.ones((2 + curves.shape[1], len(curves)))
    summands[2:] = curves.T
    summands[1:] *= weights
    return summands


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


def student(freedom: float, level: float = 0.05) -> float:
    """What takes the place of 1.96 when the spread is itself estimated."""
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), 1 - level / 2))


def exact_rate(rate: float, rows: float, level: float) -> Estimate:
    """Clopper and Pearson's interval, which holds far into the tails however rare the event."""
    from scipy.special import betaincinv

    hits, misses = rate * rows, (1 - rate) * rows
    low = betaincinv(hits, misses + 1, level / 2) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - level / 2) if misses > 0 else 1
    return Estimate(rate, float(low), float(high))


def beyond_chance(tries: int) -> float:
    """The distance, in standard errors, that any of so many tries seldom exceeds either way."""
    return NormalDist().inv_cdf(1 - BY_CHANCE / (2 * max(tries, 1)))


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


def among_many(figure: Estimate, tries: int) -> Estimate:
    """A 95% interval, widened so that all of so many hold together."""
    return stretched(figure, beyond_chance(tries) / Z95)


def widest_gap(figures: Sequence[Estimate], tries: int = 1) -> Estimate:
    """The highest of independent figures less the lowest. Its interval holds for whichever two, in so many tries."""
    gaps = [difference(one, other) for one, other in permutations(figures, 2)]
    gaps = [among_many(gap, tries * len(gaps) // 2) for gap in gaps]
    return Estimate(*(max(getattr(gap, end) for gap in gaps) for end in ("value", "low", "high")))


def result_of(figure: Estimate, worth: float) -> Result:
    """The one test of a difference: it is shown to be under `worth` either way, or shown to be there, or neither."""
    if -worth < figure.low and figure.high < worth:
        return "small"
    return "shown" if figure.low > 0 or figure.high < 0 else "unsettled"
