"""Other folds or seeds of a model, each put in its place, so that they take the same rows and give the same outputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, quoted
from pdreport.models.chain.assembly import Assembly
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import Answer
from pdreport.models.libraries.description import answer_of, signature_in
from pdreport.models.loading.bundles import Part, Saved, open_fits
from pdreport.models.predictor import Failure, Predictor, attempt
from pdreport.options import Options

_TRIED_ROWS = 200
_EXPECTED = (
    "Expected a fold or seed of the same model. To set two different models side by side, use `pdreport compare`."
)


def other_fits(saved: Saved, predictor: Predictor, X: pd.DataFrame, options: Options) -> tuple[Predictor, ...]:
    """Those in the model's own file, then those of `--other-fit`. A copy of any fit adds nothing."""
    given = [parts for source in options.other_fit for parts in open_fits(source, options)]
    if not (saved.siblings or given):
        return ()
    rows = X.head(_TRIED_ROWS)
    fits, seen = [], [attempt(predictor, rows)]
    for parts in (*saved.siblings, *given):
        (model,) = (part for part in parts if part.kind == "model")
        fit = _in_place(saved, predictor, model, parts)
        if isinstance(answers := attempt(fit, rows), Failure):
            raise InputError(f"The other fit {model} fails on the table's rows ({answers.detail}). {_EXPECTED}")
        if all(isinstance(other, Failure) or not np.array_equal(answers, other) for other in seen):
            fits.append(fit)
            seen.append(answers)
    if not fits and given:
        raise InputError("Every --other-fit predicts exactly as the model does, so it tests nothing. Use --refit 5.")
    return tuple(fits)


def _in_place(saved: Saved, predictor: Predictor, part: Part, parts: Sequence[Part]) -> Predictor:
    model = library_of(part.thing).callable_form(part.thing)
    with saved.loaded.inspecting():
        signature, answer = signature_in(model), answer_of(model)
    if (signature.names, signature.count) != (saved.signature.names, saved.signature.count):
        takes = [quoted(one.names, 8) if one.names else f"{one.count} columns" for one in (signature, saved.signature)]
        raise InputError(f"The other fit {part} takes {takes[0]}, and the model {takes[1]}. {_EXPECTED}")
    if _meaning(answer) != _meaning(saved.answer):
        raise InputError(
            f"The other fit {part} has other classes or another kind of answer than the model. {_EXPECTED} "
            "To report on one model of a file, name it as FILE:KEY."
        )
    mine, theirs = ([one.thing for one in each if one.kind == "step"] for each in (saved.own, parts))
    if theirs and list(map(type, theirs)) != list(map(type, mine)):
        raise InputError(f"The other fit {part} is saved with other steps than the model is. Save both alike.")
    swapped = dict(zip(map(id, mine), theirs, strict=False))
    return replace(predictor, model=model, steps=tuple(_with_steps(step, swapped) for step in predictor.steps))


def _meaning(answer: Answer) -> tuple[Any, ...]:
    return answer.kind, answer.quantiles, repr([*map(np.ravel, () if answer.classes is None else answer.classes)])


def _with_steps(step: Any, swapped: dict[int, Any]) -> Any:
    if not isinstance(step, Assembly):
        return step
    return replace(step, stages=[replace(one, step=swapped.get(id(one.step), one.step)) for one in step.stages])
