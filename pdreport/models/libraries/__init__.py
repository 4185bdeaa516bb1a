"""The model libraries that pdreport knows. To add one, subclass `Library` and list it here.

These modules import their library only inside the functions that need it.
"""

from typing import Any

from pdreport.models.libraries.base import Library, stock_class
from pdreport.models.libraries.catboost import CatBoost
from pdreport.models.libraries.forms import Form, Unreadable
from pdreport.models.libraries.lightgbm import LightGBM
from pdreport.models.libraries.sklearn import ScikitLearn
from pdreport.models.libraries.statsmodels import Statsmodels
from pdreport.models.libraries.xgboost import XGBoost

LIBRARIES: tuple[Library, ...] = (LightGBM(), CatBoost(), XGBoost(), Statsmodels(), ScikitLearn())


def library_of(model: Any) -> Library:
    """The library that the model comes from, or the defaults that suit any object or function."""
    return next((library for library in LIBRARIES if library.owns(model)), Library())


def is_library_file(head: bytes) -> bool:
    """Whether a file that starts with these bytes is in some library's own format."""
    return any(library.opens(head) for library in LIBRARIES)


def read_form(model: Any, method: str) -> Form:
    """What an estimator's method computes. Raises `Unreadable`."""
    for library in LIBRARIES:
        if stock_class(model, library.name):
            return library.read(model, method)
    raise Unreadable(f"{type(model).__name__} is not a class of a known library, or overrides one")
