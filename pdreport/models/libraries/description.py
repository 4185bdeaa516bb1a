"""A whole model, seen through its wrappers: the columns that it takes, its answer, and what may be published."""

import re
import sys
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from pdreport.links import IDENTITY
from pdreport.models.libraries import LIBRARIES, library_of
from pdreport.models.libraries.base import Answer, Signature, classes_of
from pdreport.models.libraries.wrappers import layers, parts, unwrap

# Text is published only for these parameters: any other may hold a path, a secret or a level.
_CHOICES = frozenset(
    """activation algorithm auto_class_weights booster boosting boosting_type bootstrap_type class_weight
    criterion decision_function_shape eval_metric family gamma grow_policy kernel learning_rate link loss
    loss_function max_features max_samples metric multi_strategy objective penalty solver splitter strategy
    tree_method voting weights""".split()  # noqa: SIM905
)
_CHOICE = re.compile(r"[A-Za-z][\w:=.;+-]{0,39}")

# Numbers that come from the data, or describe the machine and not the model.
_PRIVATE = re.compile(
    r"^(constant|missing|base_score|n_jobs|nthread|num_threads|thread_count|verbose|verbosity|silent)$|label"
)


@dataclass(frozen=True)
class ModelDescription:
    """What may be published about a model: no paths, secrets or data."""

    name: str
    """The class of the estimator that predicts, such as "RandomForestClassifier"."""
    wrappers: tuple[str, ...]
    """The classes around it, outermost first, such as ("GridSearchCV", "Pipeline")."""
    library: str | None
    """As Hugging Face spells it: "sklearn", "lightgbm", "xgboost", "catboost" or "statsmodels"."""
    parameters: dict[str, str]
    """The hyperparameters that were set."""
    versions: dict[str, str]
    """The installed version of each library that the model uses."""
    power: float | None


def signature_in(model: Any) -> Signature:
    """The best that the model, or whatever first gets its input, can say."""
    wrapper = unwrap(model)
    inside = (wrapper.steps[:1] or wrapper.members) if wrapper else ()
    found = [*(signature_in(inner) for inner in inside if inner is not model), library_of(model).signature(model)]
    return min(found, key=lambda one: (one.names is None, one.count is None, one.spaces_lost))


def later_names(model: Any) -> tuple[str, ...]:
    """The first column names that a step knows, when the steps before it know none."""
    named = (library_of(part).signature(part).names for part in parts(model))
    return next((names for names in named if names), ())


def answer_of(model: Any) -> Answer:
    """How to call the model, and what comes back."""
    *outer, final = layers(model)
    library = library_of(final)
    found = library.answer(model, final)
    # A classifier's link is that of its probabilities, and says nothing of its scores or labels.
    if found.kind == "probability" or (found.kind == "value" and classes_of(final) is None):
        found = replace(found, link=library.link(final) or IDENTITY)
    for wrapper in filter(None, map(unwrap, reversed(outer))):
        found = wrapper.adjust(found)
    return found


def describe(model: Any) -> ModelDescription:
    """A value is left out unless it is known to be harmless."""
    *wrappers, final = layers(model)
    library = library_of(final)
    given = library.parameters(final)
    shown = {name: _shown(name, given[name]) for name in sorted(given)}
    used = {library_of(part).name for part in parts(model)}
    return ModelDescription(
        name=library.display_name(final),
        wrappers=tuple(type(wrapper).__name__ for wrapper in wrappers),
        library=library.name or (library_of(wrappers[-1]).name if wrappers else None),
        parameters={name: text for name, text in shown.items() if text is not None},
        versions={
            str(known.package): sys.modules[known.name].__version__
            for known in LIBRARIES
            if known.name is not None and known.name in used
        },
        power=library.power(final),
    )


def _shown(name: str, value: Any) -> str | None:
    if _PRIVATE.search(name.lower()):
        return None
    if isinstance(value, bool | np.bool_ | Real):
        return str(value)
    if isinstance(value, str):
        return value if name in _CHOICES and _CHOICE.fullmatch(value) else None
    if name == "hidden_layer_sizes":
        return ", ".join(map(str, value))
    return type(value).__name__ if hasattr(value, "get_params") else None
