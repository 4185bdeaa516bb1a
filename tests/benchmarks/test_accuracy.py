"""A quick seeded slice of the benchmark of planted effects."""

import warnings

import numpy as np
import pytest

from tests.benchmarks import accuracy, planted


def scored(kind, learner):
    rng = np.random.default_rng(0)
    case = kind(planted.table(rng, 2500, 6), rng)
    with warnings.catch_warnings(action="ignore"):
        model = accuracy.fitted(case, learner, rng)
        return accuracy.score(case, model, accuracy.effects_of(case, model, 0))


@pytest.mark.parametrize("kind", planted.HIDDEN)
def test_a_planted_effect_is_found_with_its_exact_groups(kind):
    result = scored(kind, "mlp" if kind in (planted.three_way, planted.product, planted.weak) else "lightgbm")
    assert (result["planted"], result["found"], result["exact"], result["false"]) == (1, 1, 1, 0)


@pytest.mark.parametrize("learner", ["forest", "xgboost"])
@pytest.mark.parametrize("kind", planted.NOT_HIDDEN)
def test_nothing_is_hidden_where_nothing_was_planted(kind, learner):
    assert scored(kind, learner)["false"] == 0
