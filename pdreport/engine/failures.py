"""Turns a model's errors and non-finite answers into Failures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.sweep import Failure


def attempt(compute: Callable[[Any], Floats], argument: Any) -> Floats | Failure:
    try:
        with np.errstate(all="ignore"):
            values = compute(argument)
    except Exception as error:
        name = type(error).__name__
        return Failure(f"The model raised {name} for some of the values tried.", f"{name}: {error}")
    if np.isfinite(values).all():
        return values
    found = "NaN" if np.isnan(values).any() else "infinity"
    return Failure("The model answered NaN or infinity for some of the values tried.", f"It answered {found}.")
