"""Whether a signed claim is still true, from a later model's curves for the very groups and drivers that it names."""

from collections.abc import Mapping

import numpy as np

from pdreport.arrays import Floats, Ints, centred, size
from pdreport.findings.columns import Column
from pdreport.findings.drivers import lean_of
from pdreport.findings.statistics import beyond_chance, group_means
from pdreport.findings.thresholds import HALF, MINOR, MOST, SLIGHT
from pdreport.report.likeness import RESIZED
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
        _of_changes(np.array([group.change for group in claim.groups]), now[:, end] - now[:, start], small)
        or _of_drivers(claim, changes, columns)
        or _of_shapes(then, now, mass, small)
        or ("other rows" if apart else None)
    )


def _of_changes(then: Floats, now: Floats, small: float) -> Lapse | None:
    """Each group's change between the two values that were compared."""
    largest, sizes = np.abs(then).max(), np.abs([then, now])
    if ((then * now < 0) & (sizes.min(axis=0) > np.clip(small, SLIGHT * largest, MINOR * largest))).any():
        return "other rows"
    moved = np.abs(now - then) > max(MINOR * largest, min(2 * small, MOST * largest))
    return "other rows" if (moved & (sizes.max(axis=0) > RESIZED * sizes.min(axis=0))).any() else None


def _of_drivers(claim: Claim, changes: Floats, columns: Mapping[str, Column]) -> Lapse | None:
    """A driver must not turn round, and a main one must not fade."""
    for driver in claim.influences:
        lean = lean_of(driver, columns[driver.feature], changes)
        faded = driver.lean > MINOR + SLIGHT and lean < SLIGHT * driver.lean * 2
        if faded or lean < -max(SLIGHT, beyond_chance(len(claim.influences)) / np.sqrt(len(changes))):
            return "driver"
    return None


def _of_shapes(then: Floats, now: Floats, mass: Floats, small: float) -> Lapse | None:
    """Curves with the same ends may take another way between them."""
    before, after, apart = (np.sqrt(curves**2 @ mass) for curves in (then, now, now - then))
    least = max(MINOR * before.max(), min(small, before.max()))
    return "other shape" if (apart > (HALF * np.maximum(before, after)).clip(least)).any() else None
