"""Two-way partial dependence."""

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.engine import Engine
from pdreport.engine.surfaces import Side, Surface
from pdreport.engine.sweep import Failure, Sweep


def two_way(engine: Engine, pairs: list[tuple[Side, Side]], weights: Floats) -> list[Surface | Failure]:
    sweeps = []
    for first, second in pairs:
        down, across = np.arange(len(first.points)), np.arange(len(second.points))
        both = [first.values(np.repeat(down, len(across))), second.values(np.tile(across, len(down)))]
        sweeps += [Sweep(pd.concat(both, axis=1)), Sweep(first.values(down)), Sweep(second.values(across))]
    means = list(engine.means(sweeps, weights))
    return [_surface(*means[start : start + 3]) for start in range(0, len(means), 3)]


def _surface(joint: Floats | Failure, first: Floats | Failure, second: Floats | Failure) -> Surface | Failure:
    if isinstance(joint, Failure):
        return joint
    if isinstance(first, Failure):
        return first
    if isinstance(second, Failure):
        return second
    return Surface(joint.reshape(len(joint), first.shape[1], second.shape[1]), first, second)
