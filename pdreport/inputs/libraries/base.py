"""What pdreport asks of a model library, with the answers that suit any object or function."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.inputs.schema import ANY, Answer, Need, Sample, Signature


class Library:
    name: str | None = None
    """The import name."""
    package: str | None = None
    """The name to install."""

    def owns(self, model: Any) -> bool:
        return any(cls.__module__.partition(".")[0] == self.name for cls in type(model).__mro__)

    def opens(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes is in the library's own format."""
        return False

    def load(self, path: Path) -> Any:
        """The model in a file that `opens` accepts."""
        raise NotImplementedError

    def saved_version(self, content: bytes) -> str | None:
        """The version that wrote a file, where a difference from the installed one can matter."""
        return None

    def misreads(self, saved: list[int], content: bytes) -> bool:
        """Whether a later release can load this file from the release `saved`, and then predict otherwise."""
        return False

    def callable_form(self, model: Any) -> Any:
        """The model, or a stand-in if no method of its own takes a table and gives the wanted numbers."""
        return model

    def signature(self, model: Any) -> Signature:
        names = getattr(model, "feature_names_in_", None)
        if names is not None:
            return signature_of(names)
        count = getattr(model, "n_features_in_", None)
        return Signature(count=int(count) if count else None)

    def needs(self, model: Any, sample: Sample) -> list[Need]:
        """What each column must hold."""
        return [ANY] * len(sample)

    def answer(self, model: Any, final: Any) -> Answer:
        """How to call `model`, which is the library's estimator `final` or a wrapper around it."""
        classes = getattr(model, "classes_", None)
        classes = classes if classes is not None and len(classes) else None
        if hasattr(model, "predict_proba"):
            return Answer("predict_proba", "probability", classes)
        if classes is not None and hasattr(model, "decision_function"):
            return Answer("decision_function", "score", classes)
        if hasattr(model, "predict"):
            return Answer("predict", "value" if classes is None else "label", classes)
        if hasattr(model, "decision_function"):
            return Answer("decision_function", "score")
        if callable(model) and not isinstance(model, type):
            return Answer("__call__", "value")
        raise InputError(_no_method(model))

    def display_name(self, model: Any) -> str:
        return str(model.__name__ if inspect.isroutine(model) else type(model).__name__)

    def parameters(self, model: Any) -> dict[str, Any]:
        """The hyperparameters that differ from their defaults."""
        if not hasattr(model, "get_params"):
            return {}
        constructors = [vars(cls)["__init__"] for cls in type(model).__mro__[-2::-1] if "__init__" in vars(cls)]
        defaults = {
            name: parameter.default
            for constructor in constructors
            for name, parameter in inspect.signature(constructor).parameters.items()
        }
        # Read from attributes, since `get_params` raises for a pickle that lacks a newer parameter.
        given = {**vars(model), **getattr(model, "kwargs", {})}
        own = inspect.signature(type(model).__init__).parameters
        # What a base class takes is the user's to set only if the class passes keywords on.
        settable = defaults if "kwargs" in own else own
        return {
            name: value
            for name, value in given.items()
            if (name in settable or name not in vars(model))
            and not (np.isscalar(value) and value == defaults.get(name))
            and not (isinstance(value, tuple) and value == defaults.get(name))
        }


def signature_of(names: Any, *, spaces_lost: bool = False) -> Signature:
    texts = tuple(map(str, names))
    numbered = texts == tuple(map(str, range(len(texts))))
    return Signature(texts, len(texts), numbered, spaces_lost)


def is_a(model: Any, *class_names: str) -> bool:
    """`isinstance` by name, so that no module is imported to ask."""
    return any(cls.__name__ in class_names for cls in type(model).__mro__)


def _no_method(model: Any) -> str:
    found = f"The model is a {type(model).__name__}, which has no predict, predict_proba or decision_function."
    if isinstance(model, dict | list | tuple):
        return f"{found} Save the model alone, or with its preprocessing as one Pipeline."
    if isinstance(model, pd.DataFrame | np.ndarray):
        return f"{found} The model comes first, then the table."
    if getattr(model, "refit", True) is False:
        return f"{found} Fit the search with refit=True."
    if getattr(model, "novelty", True) is False:
        return f"{found} Fit it with novelty=True."
    if hasattr(model, "transform"):
        return f"{found} Only a file's first object is read, so save transformer and model as one Pipeline."
    return f"{found} Give a fitted model or, from Python, a function."
