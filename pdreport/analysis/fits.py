"""Trying each effect in other fits of the model, on the same rows, grids and groups."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from pdreport.analysis.examination import Disagreement, Examination
from pdreport.analysis.study import Study
from pdreport.arrays import Floats, centred, mean_row
from pdreport.curves.engine import Engine
from pdreport.curves.executor import Executor, threads
from pdreport.findings.spread import Spread, measure
from pdreport.findings.statistics import group_means, group_shares, student
from pdreport.findings.thresholds import HALF, MINOR, PLAIN
from pdreport.models.predictor import Failure, Predictor
from pdreport.models.refits import Refitter
from pdreport.progress import Progress
from pdreport.quiet import quietly
from pdreport.report.effects import Effect, Feature, Fits
from pdreport.report.schema import OtherFits
from pdreport.threads import process_limit, thread_limit

_SHAPE_ROWS = 200
"""A fit's PD is the model's own plus their difference, which so few rows give. Changes are of all analysed rows."""


@dataclass(frozen=True)
class _Trial:
    """One effect in one other fit."""

    holds: bool
    change: float
    curve: Floats


def try_fits(
    study: Study, engine: Engine, found: Examination, progress: Progress
) -> tuple[list[Feature], OtherFits | None]:
    given, refits = study.problem.other_fits, _refits(study, progress)
    if not (given or refits):
        return found.features, None
    advance = progress.stage("Trying other fits", len(given) + len(refits))
    own, trials = _shapes(study, engine, found.features), []
    for fit in (*given, *refits):
        with engine.for_another(fit) as other:
            trials.append(dict(_trials(study, other, found, own, progress)))
        advance(1)

    def with_fits(feature: Feature, effect: Effect) -> Effect:
        tried = [each.get((feature.name, effect.output)) for each in trials]
        return replace(
            effect, fits=_summed(effect, study.columns[feature.name].mass, tried[: len(given)], tried[len(given) :])
        )

    features = [replace(one, effects=[with_fits(one, effect) for effect in one.effects]) for one in found.features]
    return features, OtherFits(len(given), len(refits), Refitter(study.problem, 0).size if refits else 0)


def _refits(study: Study, progress: Progress) -> list[Predictor]:
    if not (count := study.options.refit):
        return []
    advance, refit = progress.stage("Refitting the model", count), Refitter(study.problem, study.options.seed)

    def on_one_core(number: int) -> Predictor:
        with thread_limit(1):
            return refit(number)

    done = {}
    with closing(Executor(on_one_core)) as executor, quietly(), process_limit(1):
        executor.crews += [threads(on_one_core, study.options.cores)] if study.options.cores > 1 else []
        for number, fit in executor.run(range(count)):
            done[number] = fit
            advance(1)
    return [done[number] for number in range(count)]


def _shapes(study: Study, engine: Engine, features: list[Feature]) -> list[Floats | Failure]:
    """For each feature, the curves of a few rows."""
    few = study.subset(_SHAPE_ROWS)
    sweeps = [study.columns[feature.name].axis.sweep for feature in features]
    return list(engine.curves(study.X.take(few).reset_index(drop=True), sweeps))


def _trials(
    study: Study, engine: Engine, found: Examination, own_shapes: list[Floats | Failure], progress: Progress
) -> Iterator[tuple[tuple[str, str], _Trial]]:
    features = found.features
    points = [sorted({at for effect in feature.effects for at in effect.contrast}) for feature in features]
    ends = engine.curves(
        study.X, [study.columns[f.name].axis.sweep.take(at) for f, at in zip(features, points, strict=True)]
    )
    shapes = _shapes(study, engine, features)
    for feature, places, ice, shape, own in zip(features, points, ends, shapes, own_shapes, strict=True):
        if isinstance(ice, Failure) or isinstance(shape, Failure) or isinstance(own, Failure):
            failure = next(one for one in (ice, shape, own) if isinstance(one, Failure))
            progress.warn(failure.warning(f"{feature.name} in one of the other fits"))
            continue
        for index, effect in zip(study.problem.reported, feature.effects, strict=True):
            start, end = (ice[index, :, places.index(at)] for at in effect.contrast)
            mass, weights = study.columns[feature.name].mass, study.weights[:_SHAPE_ROWS]
            curve = effect.pd + centred(mean_row(shape[index] - own[index], weights), mass)
            if effect.is_finding:
                holds = _differs_alike(
                    effect, found.disagreements[feature.name, effect.output], end - start, study.weights
                )
            else:
                sd = study.outputs[index].sd
                mine, theirs = (measure(each[index] / sd, None, mass, weights)[2] for each in (own, shape))
                holds = _agrees_alike(effect, mine, theirs, curve, mass)
            change = float(np.average(end - start, weights=study.weights))
            yield (feature.name, effect.output), _Trial(holds, change, curve)


def _agrees_alike(effect: Effect, own: Spread, other: Spread, curve: Floats, mass: Floats) -> bool:
    """Whether the other fit's rows also move little, or also follow that average curve."""
    if effect.verdict == "inactive":
        return other.movement < max(own.movement / HALF, PLAIN)
    together = other.disagreement < max(own.disagreement / HALF, PLAIN, MINOR * other.average)
    return together and _keeps(centred(np.array(effect.pd), mass), centred(curve, mass), mass)


def _differs_alike(effect: Effect, disagreement: Disagreement, changes: Floats, weights: Floats) -> bool:
    """Whether the other fit has the changes of the groups, or of the rows, and their differences."""
    both = np.column_stack([disagreement.changes, changes])
    if effect.has_groups:
        both, weights = group_means(both, disagreement.member, weights), group_shares(disagreement.member, weights)
    apart = both - np.average(both, axis=0, weights=weights)
    return all(_keeps(own, other, weights) for own, other in (both.T, apart.T))


def _keeps(own: Floats, other: Floats, weights: Floats) -> bool:
    return bool(weights @ (own * other) >= HALF * (weights @ own**2))


def _summed(effect: Effect, mass: Floats, given: list[_Trial | None], refits: list[_Trial | None]) -> Fits | None:
    tried, again = [one for one in (*given, *refits) if one], [one.curve for one in refits if one]
    if not tried:
        return None
    margin = None
    if len(again) > 1 and not any(given):
        # Refits share rows, so their mean is no surer than one of them: Nadeau and Bengio's correction, for halves.
        margin = (student(len(again) - 1) * np.std(again, axis=0, ddof=1) * (1 / len(again) + 1) ** 0.5).tolist()
    shape = centred(np.array(effect.pd), mass)
    return Fits(
        holds=sum(one.holds for one in tried),
        of=len(tried),
        average_holds=sum(_keeps(shape, centred(one.curve, mass), mass) for one in tried),
        changes=[one.change for one in tried],
        curves=[one.curve.tolist() for one in tried],
        margin=margin,
    )
