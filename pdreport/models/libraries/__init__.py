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


def stock_library(model: Any) -> Library:
    """Like `library_of`, but a subclass that may predict in its own way gets the defaults, which take no shortcut."""
    return next((library for library in LIBRARIES if stock_class(model, library.name)), Library())


def is_library_file(head: bytes) -> bool:
    """Whether a file that starts with these bytes is in some library's own format."""
    return any(library.opens(head) for library in LIBRARIES)


class Forms:
    """The forms of one run's estimators, each read once."""

    def __init__(self) -> None:
        # Holding the estimator keeps its id from being used again.
        self._read: dict[tuple[int, str], tuple[Any, Form]] = {}

    def of(self, model: Any, method: str) -> Form:
        """What an estimator's method computes. Raises `Unreadable`."""
        if (key := (id(model), method)) not in self._read:
            if (library := stock_library(model)).name is None:
                raise Unreadable(f"{type(model).__name__} is not a class of a known library, or overrides one")
            self._read[key] = model, library.read(model, method)
        return self._read[key][1]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Another process has other ids, so it gets none."""
        return Forms, ()
