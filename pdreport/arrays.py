"""The array types in signatures, whose shapes docstrings give, and a few operations that NumPy lacks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def widened(mask: Bools) -> Bools:
    """A (rows, points) mask with each run grown by one point at both ends."""
    wide = mask.copy()
    wide[:, 1:] |= mask[:, :-1]
    wide[:, :-1] |= mask[:, 1:]
    return wide


def size(curves: Floats, mass: Floats, weights: Floats | None = None) -> float:
    """The root mean square of one (points,) curve, or of (rows, points) curves with row weights."""
    squares = curves**2 @ mass
    return float(np.sqrt(squares if weights is None else weights @ squares / weights.sum()))


def centred(curves: Floats, mass: Floats) -> Floats:
    """Each curve less its own mean, with points weighted by the rows near them."""
    return curves - (curves @ mass)[..., None]


def magnitude(values: Floats) -> float:
    """How large the larger values are, or NaN if none is finite and not 0."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.quantile(sizes, 0.75)) if len(sizes) else np.nan
