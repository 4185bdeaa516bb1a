"""What pdreport asks of a model library, with the answers that suit any object or function."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.links import IDENTITY, Link
from pdreport.models.libraries.forms import Forest, Form, Seen, Unreadable
from pdreport.tables.column_spec import ANY, Need

POWERS = {"poisson": 1.0, "gamma": 2.0}
"""The losses that are Tweedie's with a fixed power."""

INTERCEPTS = ("const", "Intercept")
"""What statsmodels and patsy call a column of ones."""
RISK = "risk score", "The model predicts a risk, and not a time: the higher it is, the sooner the event is expected."
UPLIFT = "uplift", "The model predicts the effect of a treatment on the outcome, and not the outcome itself."
NORMALITY = "normality score", "The model detects outliers. The curves show its score, which is lower for odder rows."
Heads = Sequence[Callable[[], pd.Series]]
"""For each of a model's columns, a way to get its first cells. Few models need them."""


def uncallable(problem: str) -> InputError:
    """The model needs more than a table, or does not answer each row. A function around it can mend that."""
    return InputError(problem, fix={"model": []})


@dataclass(frozen=True)
class Signature:
    """Which columns a model takes."""

    names: tuple[str, ...] | None = None
    count: int | None = None
    numbered: bool = False
    """The names may be made up, such as "0" and "1", so a table without them is taken in order."""
    spaces_lost: bool = False
    """The library stored each space in a name as an underscore."""
    intercept: int | None = None
    """Where the model also takes a column of ones, which `names` and `count` leave out."""


@dataclass(frozen=True)
class Answer:
    """Which method to call, and what its result means."""

    method: str
    kind: Literal["value", "probability", "score", "label"]
    classes: Any = None
    """The class labels, or a list of them for each target. None stands for 0, 1 and so on."""
    link: Link = IDENTITY
    pairwise: bool = False
    """The scores are one for each pair of classes."""
    ranks: bool = False
    """The scores only put the rows of a list in order."""
    quantiles: tuple[float, ...] = ()
    """The quantile of the target that each value is, where it is not the mean."""
    logarithm: bool = False
    """The values are logarithms of the target."""
    means: tuple[str, str] | None = None
    """A name and a note for values that are not the target, and so are not held against it."""
    own_loss: bool = False
    """It was trained with a loss of its author's, so its values may be the target's or only scores."""
    kept: int | None = None
    """How many of its columns predict the target, if not all do."""
    caution: str = ""


@dataclass(frozen=True)
class Offset:
    """What a model shows of an offset that was added to its sums in training."""

    used: bool | None = None
    stand_in: float = 1.0
    """The exposure that `predict` takes when it is given none, if one was used."""


class Library:
    name: str | None = None
    """The import name."""
    package: str | None = None
    """The name to install."""
    absent_is_missing = False
    """An entry that a sparse matrix leaves out is a missing value, and not 0."""

    def owns(self, model: Any) -> bool:
        return any(package_of(cls) == self.name for cls in type(model).__mro__)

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
        if isinstance(getattr(model, "formula", None), str):
            # Its names and its count are those of the formula's terms, which it makes from a frame.
            return Signature()
        if (names := getattr(model, "feature_names_", None)) is not None and not str(names[0]).startswith("_col_"):
            return signature_of(names)
        count = getattr(model, "n_features_in_", None)
        return Signature(count=int(count) if count else None)

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        """What each column must hold."""
        return [ANY] * len(heads)

    def answer(self, model: Any, final: Any) -> Answer:
        """How to call `model`, which is the library's estimator `final` or a wrapper around it."""
        method, classes = method_of(model), classes_of(model)
        if method is None:
            raise (InputError if isinstance(model, pd.DataFrame | np.ndarray) else uncallable)(_no_method(model))
        if method == "predict_proba":
            return Answer(method, "probability", classes)
        if method == "decision_function":
            return Answer(method, "score", classes)
        if classes is not None:
            return Answer(method, "label", classes)
        family = " ".join(f"{cls.__module__}.{cls.__name__}" for cls in type(final).__mro__)
        if re.search(r"(?i)\b(sklift|causalml|econml)\.|uplift", family):
            return Answer(method, "value", means=UPLIFT)
        risk = re.search(r"\bsksurv\.|Cox|Survival", family) and getattr(final, "_predict_risk_score", True)
        return Answer(method, "value", means=RISK if risk else None)

    def link(self, model: Any) -> Link | None:
        """The scale on which the estimator adds effects up, or None for an objective that is not known."""
        return IDENTITY

    def power(self, model: Any) -> float | None:
        """The Tweedie power of the estimator's loss, if that is for counts or positive amounts."""
        return None

    def refit_settings(self, model: Any) -> dict[str, Any]:
        """The parameters to change, so that a clone of the estimator trains as it did, silently and with no
        validation set. Raises `Unreadable` if it does not record all of that."""
        return {}

    def offset(self, model: Any, saved: str | None) -> Offset:
        """`saved` is the release that trained it, if that is not the installed one."""
        return Offset()

    def seen(self, step: Any) -> Sequence[Seen]:
        """For each column, if the step keeps that in another way than as the trees that `read` gives."""
        return ()

    def saw_blanks(self, model: Any, forest: Forest) -> Mapping[int, bool]:
        """Whether its training table had any, for each column of which its trees show that."""
        return {}

    def read(self, model: Any, method: str) -> Form:
        """What that method of the estimator computes. The result is always checked against the method itself."""
        raise Unreadable(f"{self.display_name(model)} has no reader")

    def quicker_input(self, model: Any) -> Callable[[Any], Any] | None:
        """A change to single columns of its table, after which the estimator gives the same answers sooner."""
        return None

    def display_name(self, model: Any) -> str:
        return str(
            model.__name__.replace("<lambda>", "a function") if inspect.isroutine(model) else type(model).__name__
        )

    def parameters(self, model: Any) -> dict[str, Any]:
        """The hyperparameters that differ from their defaults."""
        if not hasattr(model, "get_params"):
            return {}
        defaults = constructor_defaults(model)
        # Read from attributes, since `get_params` raises for a pickle that lacks a newer parameter.
        given = {**vars(model), **getattr(model, "kwargs", {})}
        own = inspect.signature(type(model).__init__).parameters
        # What a base class takes is the user's to set only if the class passes keywords on.
        settable = defaults if "kwargs" in own else own
        # Anyone's own parameter may be a secret, whatever it is called.
        declared = constructor_defaults(model, self.name or "")
        return {
            name: value
            for name, value in given.items()
            if name in settable
            and name in declared
            and not (np.isscalar(value) and value == defaults.get(name))
            and not (isinstance(value, tuple) and value == defaults.get(name))
        }


def constructor_defaults(model: Any, package: str | None = None) -> dict[str, Any]:
    """Every named parameter of the model's class and its bases, or of those among them that are in a package."""
    classes = [cls for cls in type(model).__mro__[-2::-1] if package in (None, package_of(cls))]
    constructors = [vars(cls)["__init__"] for cls in classes if "__init__" in vars(cls)]
    return {name: one.default for each in constructors for name, one in inspect.signature(each).parameters.items()}


def classes_of(model: Any) -> Any:
    """A classifier's labels, or None. A CatBoost regressor has an empty list of them."""
    classes = getattr(model, "classes_", None)
    return classes if isinstance(classes, Sized) and len(classes) else None


def method_of(model: Any) -> str | None:
    """The most informative way to ask a model, if there is one."""
    methods = ("predict", "decision_function") if classes_of(model) is None else ("decision_function", "predict")
    found = (name for name in ("predict_proba", *methods, "__call__") if hasattr(model, name))
    return None if isinstance(model, type) else next(found, None)


def require(known: object, reason: str) -> None:
    """A reader's way to stop at anything that it does not know."""
    if not known:
        raise Unreadable(reason)


def require_usual(model: Any, method: str) -> None:
    """That the method is the one that gives probabilities, or values if the model has no classes."""
    usual = ["predict", "inplace_predict"] if classes_of(model) is None else ["predict_proba"]
    require(method in usual, f"its {method} is not known")


def signature_of(names: Any, *, spaces_lost: bool = False) -> Signature:
    texts = tuple(map(str, names))
    numbered = texts == tuple(map(str, range(len(texts))))
    return Signature(texts, len(texts), numbered, spaces_lost)


def is_a(model: Any, *class_names: str) -> bool:
    """`isinstance` by name, so that no module is imported to ask."""
    return any(cls.__name__ in class_names for cls in type(model).__mro__)


def stock_class(model: Any, package: str | None) -> str | None:
    """The name of the model's class in that package. A subclass counts only if it cannot predict differently."""
    added: set[str] = set()
    for cls in type(model).__mro__:
        if package_of(cls) == package:
            overridden = (name for name in added - {"fit"} if not name.startswith(("__", "_abc_", "set_")))
            return None if any(hasattr(cls, name) for name in overridden) else cls.__name__
        added.update(vars(cls))
    return None


def package_of(definition: Any) -> str:
    return str(definition.__module__).partition(".")[0]


def _no_method(model: Any) -> str:
    found = f"The model is a {type(model).__name__}, which has no predict, predict_proba or decision_function."
    if isinstance(model, pd.DataFrame | np.ndarray):
        return f"{found} The model comes first, then the table."
    if getattr(model, "refit", True) is False:
        return f"{found} Fit the search with refit=True."
    if getattr(model, "novelty", True) is False:
        return f"{found} Fit it with novelty=True."
    if hasattr(model, "transform"):
        return f"{found} Give it with --before, and the model first. Only a file's first object is read."
    return f"{found} Give a fitted model, or a function as FILE.py:NAME."
