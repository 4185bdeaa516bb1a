import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import pdreport
from tests.support import effect_of, uniform_table


def test_a_slope_set_by_a_sum_is_hidden_and_its_drivers_are_named():
    X = uniform_table(2000, 7).set_axis([*"abcdehn"], axis=1)
    with pytest.warns(UserWarning, match="hidden-a-"):
        report = pdreport.analyze(
            lambda t: (3 * t.a * np.sign(t.b + t.c + t.d + t.e) + t.h).to_numpy(), X, fail_on="hidden"
        )
    effect = effect_of(report, "a")
    assert effect.verdict == "hidden" and sorted(effect.drivers) == [*"bcde"] and effect.has_groups
    assert re.search(r"It rises where [b-e] and [b-e] are high. It also depends on [b-e] and [b-e].$", effect.sentence)
    assert effect.moves.typical == pytest.approx(3 * np.ptp(report.by_name["a"].grid))


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_drivers_come_in_order_with_their_true_shares_and_directions(seed):
    rng = np.random.default_rng(seed)
    X, slopes = uniform_table(2000, 7, seed), rng.permutation([1, 1.3, 1.6, 2]) * rng.choice([-1, 1], 4)
    effect = effect_of(pdreport.analyze(lambda t: (t.x0 * (t.iloc[:, 1:5] @ slopes) + t.x5).to_numpy(), X), "x0")
    assert effect.verdict == "hidden" and effect.drivers == [f"x{at + 1}" for at in np.argsort(-abs(slopes))]
    for one in effect.influences:
        slope = slopes[int(one.feature[1]) - 1]
        assert one.share == pytest.approx(slope**2 / (slopes @ slopes), abs=0.07)
        assert one.higher == ("high" if slope > 0 else "low")


@pytest.mark.parametrize(
    ("slope", "places"),
    [
        (lambda t: t.x1**2, ("ends", "middle")),
        (lambda t: t.x1.isna() * 1.0, ("missing", None)),
        (lambda t: 1.0 * (t.x1 < -0.8), ("low", "high")),
    ],
)
def test_a_driver_says_where_the_change_is_higher(slope, places):
    X = uniform_table(2000, 2).assign(x1=lambda t: t.x1.mask(t.index % 5 == 0))
    (one,) = effect_of(pdreport.analyze(lambda t: (t.x0 * slope(t).fillna(0.3)).to_numpy(), X), "x0").influences
    assert (one.higher, one.lower) == places


def test_features_that_matter_only_together_are_found():
    report = pdreport.analyze(lambda t: (t.x0 * np.sign(t.x1 * t.x2 + t.x3 * t.x4)).to_numpy(), uniform_table(2000, 6))
    effect = effect_of(report, "x0")
    assert effect.verdict == "hidden" and sorted(effect.drivers) == ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(
    ("inside", "drivers"),
    [
        (lambda t: t.branch == "b7", ["branch"]),
        (lambda t: (t.x1 > 0.6) & (t.x2 > 0.6), ["x1", "x2"]),
        (lambda t: t.x1 > 0.97, ["x1"]),
    ],
)
def test_a_large_effect_in_a_small_group_is_hidden_on_every_seed(inside, drivers):
    X = uniform_table(20_000, 4).assign(branch=np.resize([f"b{number}" for number in range(30)], 20_000))
    for seed in range(10):
        report = pdreport.analyze(lambda t: (3 * t.x0 * inside(t) + 2 * t.x3).to_numpy(), X, seed=seed, features="x0")
        effect = effect_of(report, "x0")
        assert (effect.verdict, sorted(effect.drivers)) == ("hidden", drivers)
        assert "a large effect in a small group" in effect.sentence


def test_multipliers_that_differ_widely_are_not_called_the_same():
    X = uniform_table(2000, 3)
    report = pdreport.analyze(lambda t: expit(t.x0 * (3 + 1.2 * t.x1) + 6 * t.x2).to_numpy(), X, probabilities=True)
    effect = effect_of(report, "x0")
    assert (effect.verdict, effect.fans_out) == ("heterogeneous", False)
    assert effect.start_share > 0.8 and effect.drivers[0] == "x2"


def test_an_interaction_beside_a_strong_link_is_told_for_itself():
    X = uniform_table(2000, 3)
    report = pdreport.analyze(lambda t: (t.x0 * (1 + 0.6 * (t.x1 > 0)) + 1.5 * t.x2).to_numpy(), X, target_scale="log")
    assert effect_of(report, "x0").drivers[0] == "x1" and effect_of(report, "x0").start_share > 0.5


def test_choosing_features_changes_no_verdict_and_no_id():
    X = uniform_table(2500, 5).assign(x2=lambda t: t.x1 + 0.4 * t.x2)

    def model(t):
        return (t.x0 * (np.sign(t.x1) + 0.4 * t.x2) + t.x3 * (2 + t.x4)).to_numpy()

    whole = pdreport.analyze(model, X)
    assert effect_of(whole, "x2").stands_in_for == "x1"
    for name in X:
        assert pdreport.analyze(model, X, features=name).features == [whole.by_name[name]]
