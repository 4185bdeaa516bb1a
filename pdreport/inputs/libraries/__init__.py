"""The model libraries that pdreport knows. To add one, subclass `Library` and list it here.

These modules import their library only inside the functions that need it.
"""

from typing import Any

from pdreport.inputs.libraries.base import Library
from pdreport.inputs.libraries.catboost import CatBoost
from pdreport.inputs.libraries.lightgbm import LightGBM
from pdreport.inputs.libraries.sklearn import ScikitLearn
from pdreport.inputs.libraries.statsmodels import Statsmodels
from pdreport.inputs.libraries.xgboost import XGBoost

LIBRARIES: tuple[Library, ...] = (LightGBM(), CatBoost(), XGBoost(), Statsmodels(), ScikitLearn())


def library_of(model: Any) -> Library:
    """The library that the model comes from, or the defaults that suit any object or function."""
    return next((library for library in LIBRARIES if library.owns(model)), Library())
