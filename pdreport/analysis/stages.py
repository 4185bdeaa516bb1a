"""From a model and a table to a `Report`: the stages of an analysis, in order."""

import hashlib
import operator
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.analysis.absent import with_constants
from pdreport.analysis.bounds import check_bounds
from pdreport.analysis.calendar import with_calendar
from pdreport.analysis.claims import try_claims
from pdreport.analysis.conclusions import conclude
from pdreport.analysis.decisions import Decider
from pdreport.analysis.evaluation import evaluate
from pdreport.analysis.evidence import additivity, with_outcomes
from pdreport.analysis.examination import Examination, Helpers, enlist, examine
from pdreport.analysis.expectations import Breaches, try_expectations
from pdreport.analysis.first_run import bind
from pdreport.analysis.fits import try_fits
from pdreport.analysis.gaps import find_gaps
from pdreport.analysis.labels import Labels, read_labels
from pdreport.analysis.pairs import examine_pairs
from pdreport.analysis.planning import plan_study
from pdreport.analysis.reliance import name_families, with_accuracy
from pdreport.analysis.study import Study, chunks
from pdreport.analysis.sweeps import Sweeps, curve_store, sweep_features
from pdreport.analysis.together import with_together
from pdreport.analysis.withholding import without_telling_names
from pdreport.arrays import Floats, Ints
from pdreport.config import Config
from pdreport.curves.engine import Engine
from pdreport.features.grids import Axis
from pdreport.findings.observed import Errors
from pdreport.models.loading.files import code_files
from pdreport.models.loading.own_code import importable
from pdreport.models.predictor import Failure
from pdreport.models.problem import Problem
from pdreport.options import PUBLISHED_OPTIONS, Options
from pdreport.progress import Progress
from pdreport.report.effects import SMALL_PAGE, Effect, Feature, Skipped
from pdreport.report.schema import Data, Model, Report
from pdreport.report.texts import Texts
from pdreport.report.values import Lapse
from pdreport.threads import over_columns
from pdreport.version import __version__


@dataclass(frozen=True)
class Analysis:
    """A report that has no words yet, and the private results behind it."""

    report: Report
    study: Study
    found: Examination
    engine: Engine
    labels: Labels | None
    breaches: list[Breaches]
    standings: dict[str, Lapse | None]
    """For each signed claim, by its digest."""

    def worst_rows(self, output: str) -> tuple[Ints, Floats]:
        """The table's few rows that make most of an output's error, and by how much their predictions are too high."""
        assert self.labels is not None
        errors = Errors(self.labels.scored, self.labels.scored.outputs.index(output))
        rows, _ = errors.outliers() or (np.arange(0), 0)
        too_high = np.full(len(self.labels.rows), np.nan)
        too_high[np.flatnonzero(self.labels.rows)[rows]] = -errors.gaps[rows] / errors.scored.weights[rows]
        with_copies = too_high[self.study.originals]
        return np.flatnonzero(np.isfinite(with_copies)), with_copies[np.isfinite(with_copies)]

    def members(self, feature: Feature, effect: Effect) -> Ints:
        """The subgroup of every row in the table, analysed or not."""
        return self.study.place(self.found.disagreements[feature.name, effect.output].who.boxes)

    def changes(self, feature: Feature, effect: Effect) -> Floats:
        """Every row's own change in prediction over the effect's contrast. NaN where the model gives none."""
        problem, axis = self.study.problem, self.study.columns[feature.name].axis
        sweep = axis.sweep.take(effect.contrast)
        index = problem.predictor.outputs.index(effect.output)
        changes = np.full(len(problem.X), np.nan)
        for part, X in chunks(problem.X):
            (ice,) = self.engine.curves(X, [sweep], of_rows=len(problem.X))
            if not isinstance(ice, Failure):
                changes[part] = ice[index, :, 1] - ice[index, :, 0]
        return changes


@contextmanager
def run_analysis(
    model: Any,
    data: Any,
    y: Any,
    options: Options,
    config: Config,
    progress: Progress,
    helpers: Helpers | None,
    compiling: Callable[[], None] | None,
) -> Iterator[Analysis]:
    """Inside the block, the model can still be asked about rows. `compiling` is for the `Engine`."""
    progress.stage("Reading the model and the table", 1)
    compared = [expectation.feature for expectation in config.expectations if expectation.measure]
    options = options.model_copy(update={"group_by": tuple(dict.fromkeys([*options.group_by, *compared]))})
    with importable(code_files(model, options)):
        problem = with_calendar(bind(model, data, y, options, config))
        study = plan_study(problem, options, config)
        predictor, searchers = study.problem.predictor, enlist(study, helpers)
        points = [len(axis.grid) for axis in study.plan.axes if axis.name in study.judged]
        with Engine(predictor, cores=options.cores, scheduler=options.scheduler, compiling=compiling) as engine:
            with curve_store(len(study.swept), len(predictor.outputs), points) as store:
                sweeps = sweep_features(study, engine, store, progress)
                found = examine(study, engine, sweeps, store, progress, searchers)
            found = replace(found, features=with_together(study, engine, found, progress))
            features, other_fits = try_fits(study, engine, found, progress)
            report = without_telling_names(_assemble(study, engine, sweeps, found), study)
            families = name_families(study, report)
            report = replace(report, families=with_accuracy(study, engine, families, sweeps.rises))
            if labels := read_labels(study):
                progress.stage("Checking against the labels", 1)
                features, evaluation = evaluate(study, labels, with_outcomes(study, labels, features, found))
                report = replace(report, evaluation=evaluation)
            wholes = additivity(study, labels, sweeps.additive) if sweeps.additive else []
            gaps = find_gaps(study, engine, sweeps, labels, progress)
            breaches = list(try_expectations(study, engine, sweeps, progress))
            checks = [*(one.check for one in breaches), *check_bounds(study)]
            report = replace(
                report, features=features, additivity=wholes, gaps=gaps, checks=checks, other_fits=other_fits
            )
            report = conclude(report, partial(examine_pairs, study, engine, found.partners, progress))
            features = [replace(one, page=SMALL_PAGE, anchor=one.stem) if one.small else one for one in report.features]
            report = replace(report, features=features)
            yield Analysis(report, study, found, engine, labels, breaches, try_claims(study, engine, report))


def _assemble(study: Study, engine: Engine, sweeps: Sweeps, found: Examination) -> Report:
    problem = study.problem
    decider = study.decider if problem.truth is not None or problem.group_by or study.options.threshold else None
    report, unshown = (
        described(study, found.features, decider),
        [one for one in sweeps.spreads if one not in study.shown],
    )
    public = [axis for axis in study.plan.axes if not axis.secret]
    hashes = [partial(_fingerprint, problem, public), *(partial(_digest, axis, problem.X) for axis in public)]
    fingerprint, *each = over_columns(operator.call, hashes, len(problem.X), study.options.cores)
    digests = {axis.name: digest for axis, digest in zip(public, each, strict=True)}
    skipped = [Skipped(name, "--features leaves it out.", may_matter=True) for name in unshown]
    return replace(
        report,
        data=replace(report.data, fingerprint=fingerprint, digests=digests),
        skipped=[*with_constants(study, engine), *sweeps.failed, *skipped],
        engine=sweeps.engine,
    )


def described(study: Study, features: list[Feature], decider: Decider | None) -> Report:
    """The model, the table and those features, with nothing else found yet."""
    problem = study.problem
    model, predictor, chain = problem.model, problem.predictor, problem.chain
    options = {name: getattr(study.options, name) for name in PUBLISHED_OPTIONS}
    libraries = {"numpy": np.__version__, "pandas": pd.__version__, **model.versions}
    return Report(
        model=Model(
            name=model.name,
            wrappers=[*model.wrappers],
            library=model.library,
            parameters=model.parameters,
            task=predictor.task,
            link=predictor.link.name,
            method=predictor.method,
            file=problem.model_origin.file,
            sha256=problem.model_origin.sha256,
            chain=[*chain.lines, f"{model.name} predicts", *chain.after] if chain.lines or chain.after else [],
            quantiles=[problem.quantiles[index] for index in problem.reported if problem.quantiles],
            power=study.power,
            decides=decider.by if decider else "usual",
            threshold=decider.threshold if decider else None,
        ),
        data=Data(
            file=problem.data_origin.file,
            sha256=problem.data_origin.sha256,
            fingerprint="",
            rows=len(problem.X),
            target=problem.target,
            weights=next(iter(problem.roles.weights), None),
            ignored=[*problem.ignored],
            notes=[*problem.notes],
            cautions=[*problem.cautions],
            mismatch=problem.mismatch,
            exposure=next(iter(problem.roles.exposure), None),
        ),
        outputs=[study.outputs[index] for index in problem.reported],
        features=features,
        skipped=[],
        pairs=[],
        checks=[],
        evaluation=None,
        engine="",
        options={name: [*value] if isinstance(value, tuple) else value for name, value in options.items()},
        versions={"pdreport": __version__, "python": platform.python_version(), **libraries},
        texts=Texts(),
        rows=np.sort(problem.in_file(study.rows)).tolist(),
        other_outputs=len(study.outputs) - len(problem.reported),
        extra_rows=np.sort(problem.in_file(study.swept[len(study.rows) :])).tolist(),
    )


def _digest(axis: Axis, X: pd.DataFrame) -> str:
    values = np.nan_to_num(axis.encode(X) + 0.0, nan=-np.pi)
    return f"{pd.util.hash_array(values, categorize=False).sum() >> np.uint64(32):08x}"


def _fingerprint(problem: Problem, public: list[Axis]) -> str:
    """Of the published features alone, so that it cannot be used to test a guess at an identifier."""
    digest, as_saved = hashlib.sha256(), np.argsort(problem.in_file(np.arange(len(problem.X))))
    for axis in sorted(public, key=lambda axis: axis.name):
        digest.update(axis.name.encode(errors="replace"))
        digest.update(np.nan_to_num(replace(axis, lattice=None).encode(problem.X)[as_saved], nan=-np.pi).tobytes())
    return digest.hexdigest()[:16]
