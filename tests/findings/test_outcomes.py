from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.analysis.conclusions import conclude
from pdreport.findings.metrics import Scored
from pdreport.findings.outcomes import error_without
from pdreport.report.values import Estimate
from tests.support import effect_of, uniform_table


def diffuse(t):
    return (t.x0 * (t.x1 + t.x2 + t.x3) + t.x4).to_numpy()


@pytest.mark.parametrize(("truth", "said"), [(diffuse, "confirm"), (lambda t: t.x4.to_numpy(), "contradict")])
def test_held_out_labels_answer_for_each_disagreement_and_for_the_whole_model(truth, said):
    X = uniform_table(1500, 5)
    y = truth(X) + np.random.default_rng(1).normal(size=1500)
    report = pdreport.analyze(diffuse, X, y, held_out=True, allow_mismatch=True)
    assert [effect.outcomes for _, effect in report.effects()] == [said] * 4 + [None]
    assert report.additivity[0].outcomes == said
    undeclared = pdreport.analyze(diffuse, X, y, allow_mismatch=True)
    assert {effect.outcomes for _, effect in undeclared.effects()} == {None}
    assert [e.verdict for _, e in undeclared.effects()] == [e.verdict for _, e in report.effects()]


def test_the_share_that_average_curves_reproduce_is_that_of_their_sum():
    X = uniform_table(600, 5)
    summed = sum(np.array([diffuse(X.assign(**{name: value})).mean() for value in X[name]]) for name in X)
    (whole,) = pdreport.analyze(diffuse, X).additivity
    assert whole.share == pytest.approx(1 - np.var(diffuse(X) - summed) / np.var(diffuse(X)), abs=0.01)


def test_a_model_that_adds_on_its_link_is_reproduced_whole_even_in_a_long_tail():
    X = uniform_table(1000, 2).assign(skewed=np.random.default_rng(1).lognormal(0, 2, 1000))
    assert pdreport.analyze(lambda t: (t.x0 + t.skewed).to_numpy(), X).additivity[0].share > 0.9999
    model = LogisticRegression().fit(X, np.random.default_rng(2).random(1000) < expit(4 * X.x0 + 3 * X.x1))
    assert pdreport.analyze(model, X).additivity[0].share > 0.9999


def test_what_is_only_extrapolation_is_never_borne_out():
    X = uniform_table(2600, 3).drop(columns="x0").query("x1 <= 0 or x2 <= 0")

    def model(t):
        return (10 * t.x1**2 + (t.x2 > 0) * np.where(t.x1 > 0, -4, 2)).to_numpy()

    effect = effect_of(pdreport.analyze(model, X, model(X), held_out=True), "x2")
    assert effect.only_extrapolated and effect.outcomes == "unclear"


@pytest.mark.parametrize("real", [True, False])
def test_class_weights_do_not_make_a_real_interaction_noise_nor_hide_one_that_is(real):
    X = uniform_table(6000, 3)
    plain, joint = (X.x0 - 3).to_numpy(), (1.2 * X.x1 * X.x2).to_numpy()
    y = np.random.default_rng(0).random(6000) < expit(plain + joint * real)

    def model(t):
        return expit(t.x0 + (1.2 if real else 4) * t.x1 * t.x2).to_numpy()

    report = pdreport.analyze(model, X, y, probabilities=True, held_out=True, rows="all", grid=8)
    assert report.additivity[0].evidence.high < 0
    assert ("noise" in [alarm.kind for alarm in report.alarms]) != real
    assert (effect_of(report, "x1").outcomes == "contradict") != real


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_part_that_only_makes_predictions_timid_is_not_spoken_against_and_one_that_is_noise_is(task):
    rng = np.random.default_rng(0)
    right, ones = rng.uniform(0.2, 0.8, 5000), np.ones(5000)
    truth = (rng.random(5000) < right) * 1.0
    for part, said in ((-0.6 * (right - 0.5), "unclear"), (rng.uniform(-0.2, 0.2, 5000), "contradict")):
        evidence, outcomes = error_without(
            part, Scored(task, ("y",), (right + part)[:, None], truth[:, None], ones, ones), 0
        )
        assert evidence.high < 0 and outcomes == said


@pytest.mark.parametrize(("others", "said"), [(0.0, "contradict"), (0.3, "unclear")])
def test_one_class_raises_no_alarm_on_noise_if_the_others_outweigh_it(churn_report, others, said):
    (whole,) = churn_report.additivity
    wholes = [
        replace(whole, evidence=Estimate(-0.2, -0.3, -0.1), outcomes="contradict"),
        replace(whole, evidence=Estimate(others, -0.1, 0.7), outcomes="unclear"),
    ]
    assert conclude(replace(churn_report, additivity=wholes), lambda _: []).overview.combinations == said
