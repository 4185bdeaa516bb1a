"""From a model and a table to a `Report`: the stages of an analysis, in order."""

from dataclasses import dataclass, replace
from typing import Any

from pdreport.analysis.evaluating import evaluate
from pdreport.analysis.examining import Examination, examine
from pdreport.analysis.pairing import examine_pairs
from pdreport.analysis.reporting import assemble
from pdreport.analysis.store import curve_store
from pdreport.analysis.study import Study, plan_study
from pdreport.analysis.sweeping import sweep_features
from pdreport.config import Config
from pdreport.inputs.prepare import prepare
from pdreport.options import Options
from pdreport.progress import Progress
from pdreport.report import Report
from pdreport.words.texts import apply_texts


@dataclass(frozen=True)
class Analysis:
    """A report, and the private results behind it, from which rows can be exported."""

    report: Report
    study: Study
    found: Examination


def run_analysis(model: Any, data: Any, y: Any, options: Options, config: Config, progress: Progress) -> Analysis:
    progress.stage("Reading the model and the table", 1)
    study = plan_study(prepare(model, data, y, options, leave_out=True), options, config.expectations)
    points = [len(axis.grid) for axis in study.plan.axes if axis.name in study.shown]
    with curve_store(len(study.rows), len(study.problem.predictor.outputs), points) as store:
        sweeps = sweep_features(study, store, progress)
        found = examine(study, sweeps, store, progress)
    pairs = examine_pairs(study, found.partners, progress)
    features, evaluation = evaluate(study, found)
    report = assemble(study, sweeps, features, pairs, found.checks, evaluation)
    return Analysis(apply_texts(report, replace(config.texts, title=options.title), progress), study, found)
