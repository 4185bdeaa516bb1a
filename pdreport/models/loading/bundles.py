"""Opening all that was saved, and telling the model from its steps, its column lists and what else lies beside it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.errors import InputError, quoted
from pdreport.models.binding.columns import check_features
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import Answer, Signature, is_a, method_of
from pdreport.models.libraries.description import answer_of, signature_in
from pdreport.models.libraries.wrappers import parts as parts_inside
from pdreport.models.loading.files import Loaded, load_model
from pdreport.numerals import listing
from pdreport.options import Options
from pdreport.tables.files import path_of, split_key

_STEP_FILES = {".pkl", ".pickle", ".joblib", ".sav", ".skops", ".gz", ".bin", ".save", ".z"}
_LIST_FILES = re.compile(r"(?i).*(col|feat|map|enc).*\.(json|txt)")
_NUMBERED = re.compile(r"(?i)(fold|seed|fit|split|cv|model)?[\W_]*\d+")
_THRESHOLD = re.compile(r"(?i)thresh|cut_?off|(^|_)thr$")
_MOST_DEPTH, _MOST_ITEMS = 3, 200


@dataclass(frozen=True, eq=False)
class Part:
    thing: Any
    kind: Literal["model", "step", "codes", "columns"]
    file: Path | None
    keys: tuple[str, ...]
    """The way to it among what the file holds."""

    @property
    def name(self) -> str:
        """What its author called it."""
        return self.keys[-1] if self.keys else self.file.stem if self.file else ""

    @property
    def address(self) -> str:
        """How the command names it."""
        return shlex.quote(":".join(filter(None, [str(self.file or ""), ".".join(self.keys)])) or "it")

    def __str__(self) -> str:
        what = {"columns": "a column list", "codes": "codes"}.get(self.kind, type(self.thing).__name__)
        return f"{self.address} ({what})" if self.file or self.keys else what


@dataclass(frozen=True)
class Group:
    """The parts from one argument, in no known order."""

    parts: Sequence[Part]
    asked: bool
    """The user named it, so it is an error if none of it applies."""


@dataclass(frozen=True)
class Saved:
    loaded: Loaded
    signature: Signature
    answer: Answer
    groups: Sequence[Group]
    """In the order applied."""
    choosing: str
    """How to name the parts one by one, if the model came with some."""
    beside: str
    """A sentence, with a leading space, on files that may hold a step that is missing."""
    own: Sequence[Part] = ()
    """The parts that came with the model."""
    siblings: Sequence[Sequence[Part]] = ()
    """The same, with its model, for each further fold or seed in the model's file."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """What the file holds under the name of one."""

    @property
    def model(self) -> Any:
        return self.loaded.model

    @property
    def named_alone(self) -> list[Part]:
        """The parts that the user gave one by one, and so surely means to apply."""
        return [group.parts[0] for group in self.groups if group.asked and len(group.parts) == 1]

    def of_kind(self, kind: str) -> list[Part]:
        return [part for group in self.groups for part in group.parts if part.kind == kind]

    @property
    def names(self) -> list[str]:
        """Every column name that the model or a part knows."""
        steps = (signature_in(part.thing).names or () for part in self.of_kind("step"))
        lists = (part.thing for part in self.of_kind("columns"))
        return [name for names in (self.signature.names or (), *steps, *lists) for name in names]


def open_saved(source: Any, options: Options) -> Saved:
    loaded, found = _open(source, options, as_step=False)
    found, *siblings = _by_fit(found)
    thresholds = {
        key: float(value)
        for keys, thing in _contents(loaded.model, ())
        for key, value in (thing.items() if isinstance(thing, dict) else [(".".join(keys), thing)])
        if isinstance(value, Real) and 0 < float(value) < 1 and value != 0.5 and _THRESHOLD.search(str(key))
    }
    model = only_model(found, loaded.model)
    # A Pipeline may be saved beside its own steps.
    inside = set(map(id, parts_inside(model.thing)))
    own = [part for part in found if part.kind != "model" and id(part.thing) not in inside]
    if loaded.columns:
        own.append(Part(list(loaded.columns), "columns", model.file, ("signature",)))
    groups, gaps = [], loaded.version_gaps
    for step in options.before:
        before, parts = _open(step, options, as_step=True)
        if not (usable := [part for part in parts if part.kind != "model"]):
            raise InputError(
                f"--before {path_of(step) or 'names something that'} is a {type(before.model).__name__}. Expected a "
                "fitted step with a transform method, label encoders, or a list of columns. "
                "A function goes in --prepare."
            )
        groups.append(Group(usable, asked=True))
        gaps += before.version_gaps
        own = [part for part in own if part.file is None or part.file != usable[0].file]
    loaded = replace(loaded, model=model.thing, version_gaps=tuple(dict.fromkeys(gaps)))
    with loaded.inspecting():
        called = library_of(loaded.model).callable_form(loaded.model)
        signature, answer = signature_in(called), answer_of(called)
    check_features(signature.count or 0)
    choosing = _choosing(model, [part for part in own if part.kind == "step"]) if model.keys else ""
    groups += [Group(own, asked=False)] * bool(own)
    return Saved(
        replace(loaded, model=called),
        signature,
        answer,
        groups,
        choosing,
        _beside(source, options),
        found,
        siblings,
        thresholds,
    )


def open_fits(source: Any, options: Options) -> list[list[Part]]:
    """The parts of each fit that one argument holds."""
    loaded, found = _open(source, options, as_step=False)
    return [[only_model(parts, loaded.model), *(p for p in parts if p.kind != "model")] for parts in _by_fit(found)]


def _by_fit(parts: list[Part]) -> list[list[Part]]:
    """Models of one class that are told apart only by a number are folds or seeds. Parts without one are shared."""
    models = [part for part in parts if part.kind == "model"]
    if len({(type(model.thing), len(model.keys)) for model in models}) != 1:
        return [parts]
    varying = [at for at, keys in enumerate(zip(*(model.keys for model in models), strict=True)) if len(set(keys)) > 1]
    if len(varying) != 1 or not all(_NUMBERED.fullmatch(model.keys[varying[0]]) for model in models):
        return [parts]
    at = slice(varying[0], varying[0] + 1)
    numbers = [model.keys[at] for model in models]
    return [[part for part in parts if part.keys[at] == number or part.keys[at] not in numbers] for number in numbers]


def load_part(source: Any, options: Options) -> tuple[Loaded, tuple[str, ...]]:
    """What an argument stands for, and the keys that lead to it in its file."""
    loaded, path = load_model(source, options), path_of(source)
    file, key = split_key(path) if path else (None, None)
    if file is None or key is None or file.suffix == ".py":
        return loaded, () if key is None else (key,)
    held = {".".join(keys): (keys, thing) for keys, thing in _contents(loaded.model, ()) if keys}
    if key not in held:
        raise InputError(f"{file} has no part {key!r}. It holds {quoted(held) or 'one object'}.")
    keys, thing = held[key]
    return replace(loaded, model=thing), keys


def _open(source: Any, options: Options, *, as_step: bool) -> tuple[Loaded, list[Part]]:
    (loaded, start), path = load_part(source, options), path_of(source)
    parts: list[Part] = []
    for keys, thing in _contents(loaded.model, start):
        if kind := _kind(thing):
            parts.append(
                Part(list(map(str, thing)) if kind == "columns" else thing, kind, path and split_key(path)[0], keys)
            )
    # Some estimators both predict and transform.
    both = [part for part in parts if part.kind == "model" and hasattr(part.thing, "transform")]
    if as_step or sum(part.kind == "model" for part in parts) > len(both):
        parts = [replace(part, kind="step") if part in both else part for part in parts]
    return loaded, parts


def _contents(thing: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield keys, thing
    if len(keys) > _MOST_DEPTH or _kind(thing):
        return
    held = vars(thing) if isinstance(thing, SimpleNamespace) or is_dataclass(thing) else thing
    if isinstance(held, list | tuple) and len(held) <= _MOST_ITEMS:
        held = getattr(held, "_asdict", lambda: dict(enumerate(held)))()
    for key, inner in held.items() if isinstance(held, Mapping) else ():
        yield from _contents(inner, (*keys, str(key)))


def _kind(thing: Any) -> Literal["model", "step", "codes", "columns"] | None:
    if isinstance(thing, list | tuple | pd.Index | pd.Series | np.ndarray):
        flat = getattr(thing, "ndim", 1) == 1 and len(thing)
        return "columns" if flat and all(isinstance(name, str) for name in thing) else None
    if isinstance(thing, Mapping) and not method_of(thing):
        return "codes" if thing and all(isinstance(code, Real) for code in thing.values()) else None
    if is_a(thing, "LabelEncoder"):
        return "codes"
    if isinstance(thing, pd.DataFrame | type):
        return None
    return "model" if method_of(thing) else "step" if hasattr(thing, "transform") else None


def only_model(parts: list[Part], whole: Any) -> Part:
    models = [part for part in parts if part.kind == "model"]
    if len(models) > 1:
        steps = [part for part in parts if part.kind != "model"]
        raise InputError(
            f"There are {len(models)} models among the saved parts: {listing(list(map(str, parts)), most=20)}. "
            + _choosing(models[0], steps)
        )
    if not models and isinstance(whole, Mapping | list | tuple):
        held = listing(list(map(str, parts)), most=20) or "nothing that pdreport knows"
        raise InputError(f"The model is a {type(whole).__name__} that holds {held}, and nothing with a predict method.")
    return models[0] if models else Part(whole, "model", None, ())


def _choosing(model: Part, steps: Sequence[Part]) -> str:
    if model.file is None:
        return "Give the model alone, and the steps that it needs as before=[...], in the order applied."
    example = " ".join([model.address, "DATA", *(f"--before {step.address}" for step in steps[:6])])
    return f"Name the model, and only the steps that it was trained with, in order: `pdreport build {example}`."


def _beside(source: Any, options: Options) -> str:
    """They are only named, since loading one runs its code."""
    if not (found := [path.name for path in files_beside(source, options)]):
        return ""
    verb = "lies" if len(found) == 1 else "lie"
    return f" Beside the model {verb} {quoted(found, 8)}. If one is a step that ran before it, add it with --before."


def files_beside(source: Any, options: Options) -> list[Path]:
    """Those in the model's folder that may hold a step, and are not given."""
    if (model := path_of(source)) is None:
        return []
    used = {split_key(path)[0].resolve() for path in map(path_of, [source, *options.before]) if path}
    return sorted(
        path
        for path in model.parent.glob("*")
        if (path.suffix.lower() in _STEP_FILES or _LIST_FILES.fullmatch(path.name))
        and not path.name.startswith(".")
        and path.resolve() not in used
    )
