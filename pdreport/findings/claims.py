"""Whether a signed claim is still true, from a later model's curves for the very groups and drivers that it names."""

from collections.abc import Mapping

import numpy as np

from pdreport.arrays import Floats, Ints, centred, size
from pdreport.findings.columns import Column
from pdreport.findings.drivers import lean_of
from pdreport.findings.statistics import beyond_chance, group_means
from pdreport.findings.thresholds import HALF, MINOR, MOST, SLIGHT
from pdreport.report.same_finding import RESIZED
from pdreport.report.texts import Claim
from pdreport.report.values import Lapse


def lapse_of(claim: Claim, ice: Floats, member: Ints, columns: Mapping[str, Column], small: float) -> Lapse | None:
    """`ice` is (rows, the claim's points). `small` is the least difference worth telling, in the output's units."""
    weights, mass = columns[claim.feature].weights, np.array(claim.mass) + 1e-9
    mass, shares = mass / mass.sum(), np.array([group.share for group in claim.groups])
    curves, then = centred(ice, mass), centred(np.array([group.curve for group in claim.groups]), mass)
    now = group_means(curves, member, weights, len(then))
    if shares @ (then * now) @ mass < -HALF * size(then, mass, shares) * size(now, mass, shares):
        return "reversed"
    whole = size(curves, mass, weights)
    if max(whole, claim.size) > RESIZED * min(whole, claim.size):
        return "larger" if whole > claim.size else "smaller"
    start, end = (claim.grid.index(value) for value in claim.ends)
    changes = ice[:, end] - ice[:, start]
    left = np.sqrt(max(claim.size**2 - size(then, mass, shares) ** 2, 0))
    # Rows within a group may have come apart, while its mean has hardly moved.
    apart = size(curves - now[member], mass, weights) ** 2 - (RESIZED * left) ** 2 > (MINOR + SLIGHT) ** 2 * whole**2
    return (
        _of_groups(then, now, [start, end], mass, small)
        or _of_drivers(claim, changes, columns)
        or ("other rows" if apart else None)
    )


def _of_groups(then: Floats, now: Floats, ends: list[int], mass: Floats, small: float) -> Lapse | None:
    """Whole curves decide, since a tree's height at the two values that were compared moves with the seed."""
    sizes, apart = np.sqrt(np.array([then, now]) ** 2 @ mass), np.sqrt((now - then) ** 2 @ mass)
    changes = np.diff(np.array([then, now])[:, :, ends])[:, :, 0]
    largest = np.abs(changes[0]).max()
    plain = np.abs(changes).min(axis=0) > np.clip(small, SLIGHT * largest, MINOR * largest)
    turned = plain & (changes.prod(axis=0) < 0) & ((then * now) @ mass < 0)
    least = max(MINOR * sizes[0].max(), min(small, MOST * sizes[0].max()))
    if (turned | ((np.ptp(sizes, axis=0) > least) & (sizes.max(axis=0) > RESIZED * sizes.min(axis=0)))).any():
        return "other rows"
    return "other shape" if (apart > (HALF * sizes.max(axis=0)).clip(least)).any() else None


def _of_drivers(claim: Claim, changes: Floats, columns: Mapping[str, Column]) -> Lapse | None:
    """A driver must not turn round, and a main one must not fade."""
    for driver in claim.influences:
        lean = lean_of(driver, columns[driver.feature], changes)
        faded = driver.lean > MINOR + SLIGHT and lean < SLIGHT * driver.lean * 2
        if faded or lean < -max(SLIGHT, beyond_chance(len(claim.influences)) / np.sqrt(len(changes))):
            return "driver"
    return None
