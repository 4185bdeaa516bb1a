"""The families of a report, strongest first, and how much of the model's accuracy rests on each."""

from dataclasses import replace

import numpy as np

from pdreport.analysis.study import Study
from pdreport.arrays import Floats, centred, mean_row, size
from pdreport.curves.engine import Engine
from pdreport.features.grids import Sweep
from pdreport.findings.calibration import odds_factors, with_odds
from pdreport.findings.losses import row_losses
from pdreport.findings.thresholds import ENOUGH_ROWS, FEW, HALF, MOST
from pdreport.links import every_class
from pdreport.models.predictor import Failure
from pdreport.report.effects import Effect, Family, Feature
from pdreport.report.schema import Report

_DONORS, _ROWS = 24, 1000
_ASKED = HALF - FEW
_ALMOST_ALL = 0.9
"""The share of the labels' variance that one family seldom accounts for, unless it is a part of the target."""


def rise_in_loss(study: Study, curves: Floats, shares: Floats) -> float | None:
    """As a share, if the first rows took each point of their (outputs, rows, points) curves that often."""
    problem, rows = study.problem, study.rows[: curves.shape[1]]
    if problem.truth is None or problem.ranks or (known := problem.labelled[rows]).sum() < ENOUGH_ROWS:
        return None
    predicted = np.concatenate([curves, study.predicted[: len(rows)].T[:, :, None]], axis=2)[:, known]
    exposure = 1 if problem.exposure is None else problem.exposure[rows[known], None]
    truth, weights = problem.truth[rows[known]].T, study.weights[: len(rows)][known]
    if problem.predictor.task in ("binary", "multiclass"):
        # After class weights, whatever lowered the rare class's chances would seem to help.
        chances = every_class(predicted)
        predicted = with_odds(chances, odds_factors(chances[:, :, -1], every_class(truth), weights))[-len(truth) :]
    means = mean_row(row_losses(problem.predictor.task, problem.quantiles, predicted * exposure, truth), weights)
    return float((means[:-1] - means[-1]) @ shares / shares.sum() / (means[-1] + 1e-12))


def name_families(study: Study, report: Report) -> list[Family]:
    """Strongest first."""
    found, given = [], study.config.families | study.families
    alone = report.by_name.keys() - {name for names in given.values() for name in names}
    for name, members in {**{name: [name] for name in report.by_name if name in alone}, **given}.items():
        if sizes := {one: _strength(report, report.by_name[one]) for one in members if one in report.by_name}:
            # Members move about alike, so the table's order picks among the strong ones, and not the luck of a fit.
            lead = next(one for one, size in sizes.items() if size >= MOST * max(sizes.values()))
            lead = name if name in study.config.families and name in sizes else lead
            family = Family(name, [lead, *(one for one in members if one != lead)])
            found.append((round(sizes[lead], 9), family))
    return [family for _, family in sorted(found, key=lambda pair: -pair[0])]


def _strength(report: Report, feature: Feature) -> float:
    def moves(effect: Effect) -> float:
        if effect.together is None:
            return effect.movement
        mass = np.array(feature.mass) + 1e-9
        mass[feature.tied if len(feature.grid) - len(feature.tied) > 1 else []] = 0
        average = size(centred(np.array(effect.together), mass / mass.sum()), mass / mass.sum())
        kept = np.clip(effect.kept_together.value, 0, 1) if effect.kept_together else 0
        return float(np.hypot(average / report.output(effect.output).sd, kept * effect.disagreement))

    return max(moves(effect) * report.scale(effect) for effect in feature.effects)


def with_accuracy(study: Study, engine: Engine, families: list[Family], rises: dict[str, float | None]) -> list[Family]:
    """`rises` has each feature's own, from its ICE curves, which hold every value that shuffling could give a row."""
    if not rises or None in rises.values():
        return families
    several, X = [*study.families.values()], study.X.head(_ROWS)
    sweeps = [_lent(study, names, study.columns[names[0]].values) for names in several]
    found = {frozenset([name]): max(rise or 0, 0) for name, rise in rises.items()}
    for names, curves in zip(several, engine.curves(X, sweeps) if sweeps else (), strict=True):
        own = sum(found.pop(frozenset([name]), 0) for name in names)
        rise = None if isinstance(curves, Failure) else rise_in_loss(study, curves, np.ones(curves.shape[2]))
        found[frozenset(names)] = own if rise is None else max(rise, 0)
    total = sum(found.values())
    families = [replace(one, accuracy_share=found.get(frozenset(one.features), 0) / (total or 1)) for one in families]
    top = max(families, key=lambda one: one.accuracy_share or 0)
    # The shares of a model that knows nothing are chance.
    if len(found) == 1 or (top.accuracy_share or 0) < _ASKED or total < FEW:
        return families
    asked = replace(top, asked=True, suffices=_explained_alone(study, engine, top.features) >= _ALMOST_ALL)
    return [asked if one is top else one for one in families]


def _lent(study: Study, names: list[str], order: Floats) -> Sweep:
    """Those features' values in a few rows, which are spread evenly in that order."""
    ranked = np.argsort(order, kind="stable")
    places = np.searchsorted(np.cumsum(study.weights[ranked]), (np.arange(_DONORS) + HALF) / _DONORS * len(ranked))
    columns = [column for name in names for column in study.columns[name].axis.columns]
    return Sweep(study.X[columns].take(ranked[places]).reset_index(drop=True))


def _explained_alone(study: Study, engine: Engine, names: list[str]) -> float:
    """The squared correlation of the labels with the predictions, once all other features are averaged out."""
    problem, rows = study.problem, np.flatnonzero(study.problem.labelled[study.rows])[: _ROWS // 2]
    others = _lent(study, [name for name in study.columns if name not in names], np.arange(len(study.rows)) * 1.0)
    (curves,) = engine.curves(study.X.take(rows).reset_index(drop=True), [others])
    if isinstance(curves, Failure) or problem.truth is None:
        return 0
    predicted, truth = (each - each.mean(axis=0) for each in (curves.mean(axis=2).T, problem.truth[study.rows[rows]]))
    return float(np.mean((predicted * truth).sum(axis=0) ** 2 / ((predicted**2).sum(0) * (truth**2).sum(0) + 1e-300)))
