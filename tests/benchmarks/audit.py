"""Every label and figure of a report, held against the model's own `predict` in a plain loop."""

import re

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from pdreport.site.words.voice import Voice
from tests.support import plain_loop, rows_matching


def audit(report, model, X):
    """The claims that are false, and for each material disagreement whether the report says who."""
    rows, voice = X.iloc[report.rows].reset_index(drop=True), Voice(report)
    predict = model.predict_proba if voice.probability else getattr(model, "predict", model)
    faults, who = [], []
    for feature in report.features:
        every = plain_loop(predict, rows, feature.name, feature.grid).reshape(len(rows), len(feature.grid), -1)
        for slot, effect in enumerate(feature.effects, every.shape[2] - len(feature.effects)):
            claims = _claims(voice, feature, effect, every, slot, rows)
            faults += [(feature.name, effect.output, name) for name, holds in claims if not holds]
            if effect.disagreement >= 0.09:
                who.append(bool(effect.drivers))
    return faults, who


def _claims(voice, feature, effect, every, slot, rows):
    ice, sd = every[:, :, slot], voice.report.output(effect.output).sd
    small = 0.05 if voice.probability else 0.2 * sd
    moves, (start, end) = np.ptp(ice, axis=1), effect.contrast
    changes, close = ice[:, end] - ice[:, start], 1e-4 * sd
    yield "inactive", effect.verdict != "inactive" or np.mean(moves < small) >= 0.95
    yield "no effect", not effect.reading.idle or moves.max() < close
    yield (
        "typical",
        np.mean(moves <= effect.moves.typical + close) >= 0.5 <= np.mean(moves >= effect.moves.typical - close),
    )
    yield "large", np.mean(moves <= effect.moves.most + close) >= 0.95 >= np.mean(moves < effect.moves.most - close)
    yield "nothing", "does nothing" not in effect.sentence or np.ptp(ice.mean(axis=0)) < small
    yield "extrapolated and borne out", not (effect.only_extrapolated and effect.outcomes == "confirm")
    if effect.verdict == "uniform" and not (effect.fans_out or effect.only_extrapolated):
        yield "rows agree", not _parted(feature, ice, rows, sd, small)
    if effect.fans_out and voice.probability:
        yield "same odds", _same_odds(every)
    for way, share in (("rises", np.mean(changes > close)), ("falls", np.mean(changes < -close))):
        yield "direction", share < 0.97 or effect.reading.way == way
    values = rows[feature.name]
    if values.dtype.kind in "if" and (common := values.value_counts(normalize=True)).iloc[0] > 0.8:
        yield "common value", common.index[0] in (feature.grid[start], feature.grid[end])
    means = np.zeros_like(ice)
    for group in effect.subgroups:
        inside = rows_matching(rows, [vars(condition) for condition in group.conditions])
        means[inside] = ice[inside].mean(axis=0)
        yield "group", inside.sum() == group.rows and abs(changes[inside].mean() - group.change.value) < close
        if feature.kind in ("categorical", "boolean"):
            own = [
                values[inside].isna() if v is None else values[inside] == v
                for v in (feature.grid[start], feature.grid[end])
            ]
            yield "near", group.near == [side.sum() for side in own]
    if effect.has_groups:
        explained = _variance(means, feature.mass) / _variance(ice, feature.mass)
        yield "explained", abs(explained - effect.explained) < 0.05
    for one in effect.influences:
        yield "driver's direction", _leans(rows[one.feature], one.higher, changes)
    if turn := re.search(r"to a (peak|low) at ([−\d.,]*\d)", effect.sentence):
        at = [voice.value(feature.name, value) for value in feature.grid].index(turn[2])
        # A family's own curve is held against the model in tests/analysis/test_families.py.
        told = effect.together if " with it, " in effect.sentence else ice.mean(axis=0)
        curve = np.array(told) * (1 if turn[1] == "peak" else -1)
        yield "turn", curve[:at].min() < curve[at] > curve[at + 1 :].min()
    if effect.reading.shape.legs:
        yield "course", follows(effect.reading.shape, ice.mean(axis=0), feature.line)


def follows(shape, curve, line):
    """Apart from named spikes, no leg goes back by half of the range, a level one keeps within a third, and a peak
    is the highest point of the legs beside it."""
    ends, span = [line[0], *(leg.end for leg in shape.legs)], np.ptp(curve[line])

    def between(first, last):
        return curve[[at for at in line if first <= at <= last and at not in shape.spikes + shape.dips]]

    for at, leg in enumerate(shape.legs):
        sign = -1 if leg.way == "falls" else 1
        own = sign * between(ends[at], leg.end)
        back = 1.5 * np.ptp(own) if leg.way == "level" else (np.maximum.accumulate(own) - own).max(initial=0)
        turns = {"rises", "falls"} == {one.way for one in shape.legs[at : at + 2]}
        tip = not turns or (sign * between(ends[at], ends[at + 2])).max() <= sign * curve[leg.end] + 1e-6 * span
        if ends[at] >= leg.end or back > span / 2 or not tip:
            return False
    return True


def _departures(ice, mass):
    mass = np.array(mass) / sum(mass)
    centred = ice - (ice @ mass)[:, None]
    return (centred - centred.mean(axis=0)) * np.sqrt(mass)


def _variance(ice, mass):
    return (_departures(ice, mass) ** 2).sum(axis=1).mean()


def _parted(feature, ice, rows, sd, small):
    """Whether four groups explain half of the disagreement, and one's change is double another's and far from it."""
    others = pd.get_dummies(rows.drop(columns=feature.name)).astype(float)
    others = others.fillna(others.min() - 1)
    target = _departures(ice, feature.mass)
    tree = DecisionTreeRegressor(max_leaf_nodes=4, min_samples_leaf=0.1, random_state=0).fit(others, target)
    leaf = tree.apply(others)
    curves = pd.DataFrame(ice).groupby(leaf).mean().to_numpy()[:, np.array(feature.mass) >= 0.02]
    changes = curves[:, :, None] - curves[:, None, :]
    plain = (np.ptp(changes, axis=0) > 2.5 * small) & (np.ptp(changes, axis=0) > np.ptp(curves, axis=1).max() / 2)
    left = ((target - tree.predict(others)) ** 2).sum() / ((target**2).sum() + 1e-12 * sd**2)
    return left < 0.5 and plain.any()


def _same_odds(every):
    """Between any two classes and any two values, nine rows in ten have multipliers within a factor of three."""
    logs = np.log(every.clip(1e-300))
    odds = logs[:, :, 1:] - logs[:, :, :1]
    low, high = np.quantile(odds[:, :, None] - odds[:, None, :], [0.1, 0.9], axis=0)
    return (high - low).max() < np.log(3)


def _leans(values, higher, changes):
    if higher in ("high", "low"):
        return (values.rank().corr(pd.Series(changes)) > 0) == (higher == "high")
    if isinstance(higher, list):
        inside = values.isin(higher) | (values.isna() & (None in higher))
        return changes[inside].mean() > changes[~inside].mean()
    return True
