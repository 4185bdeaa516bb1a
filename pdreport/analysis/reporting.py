"""Putting the results together with the facts of how they were made."""

import hashlib
import platform

import numpy as np
import pandas as pd

from pdreport import __version__
from pdreport.analysis.study import Study
from pdreport.analysis.sweeping import Sweeps
from pdreport.report import Check, Data, Evaluation, Feature, Model, Pair, Report, Skipped, Texts

# The other options name paths or machines, or do not change the results.
_PUBLISHED_OPTIONS = (
    "rows",
    "grid",
    "seed",
    "target",
    "classes",
    "features",
    "pairs",
    "weights",
    "group_by",
    "held_out",
)


def assemble(
    study: Study,
    sweeps: Sweeps,
    features: list[Feature],
    pairs: list[Pair],
    checks: list[Check],
    evaluation: Evaluation | None,
) -> Report:
    problem = study.problem
    described, predictor = problem.model, problem.predictor
    unshown = [name for name in sweeps.spreads if name not in study.shown]
    options = {name: getattr(study.options, name) for name in _PUBLISHED_OPTIONS}
    libraries = {"numpy": np.__version__, "pandas": pd.__version__, **described.versions}
    return Report(
        model=Model(
            name=described.name,
            wrappers=[*described.wrappers],
            library=described.library,
            parameters=described.parameters,
            task=predictor.task,
            link=predictor.link,
            method=predictor.method,
            file=problem.model_origin.file,
            sha256=problem.model_origin.sha256,
        ),
        data=Data(
            file=problem.data_origin.file,
            sha256=problem.data_origin.sha256,
            fingerprint=_fingerprint(study),
            rows=len(problem.X),
            target=problem.target,
            weights=study.options.weights,
            ignored=[*problem.ignored],
            notes=[*problem.notes],
        ),
        outputs=[study.outputs[index] for index in problem.reported],
        features=features,
        skipped=[
            *study.plan.skipped,
            *sweeps.failed,
            *(Skipped(name, "--features leaves it out.") for name in unshown),
        ],
        pairs=pairs,
        checks=checks,
        evaluation=evaluation,
        engine=sweeps.engine,
        options={name: [*value] if isinstance(value, tuple) else value for name, value in options.items()},
        versions={"pdreport": __version__, "python": platform.python_version(), **libraries},
        texts=Texts(),
        rows=study.in_file(study.rows).tolist(),
    )


def _fingerprint(study: Study) -> str:
    """Of the analysed features alone, so that it cannot be used to test a guess at an identifier."""
    digest = hashlib.sha256()
    for axis in sorted(study.plan.axes, key=lambda axis: axis.name):
        digest.update(axis.name.encode(errors="replace"))
        digest.update(np.nan_to_num(axis.encode(study.problem.X), nan=-np.pi).tobytes())
    return digest.hexdigest()[:16]
