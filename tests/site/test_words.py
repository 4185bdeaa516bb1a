import numpy as np
import pytest

import pdreport
from pdreport.numerals import number, percent
from pdreport.site.words.sentences import headline
from tests.support import effect_of, uniform_table


@pytest.mark.parametrize(
    ("shape", "opening"),
    [
        (np.square, "As x0 grows, the prediction falls, then rises. Raising"),
        (lambda x: np.sin(9 * x), "As x0 grows, the prediction rises and falls several times. Raising"),
        (np.tanh, "Raising x0 from"),
    ],
)
def test_a_curve_that_turns_is_said_to(shape, opening):
    report = pdreport.analyze(lambda t: shape(t.x0.to_numpy()), uniform_table(500, 2))
    assert effect_of(report, "x0").sentence.startswith(opening)


def test_a_spike_is_not_quoted_as_the_effect():
    X = uniform_table(500, 2)
    spike = pdreport.ice(lambda t: t.x0.to_numpy(), X)["x0"].grid[20]
    effect = effect_of(pdreport.analyze(lambda t: (t.x0 + 9 * (t.x0 == spike)).to_numpy(), X), "x0")
    assert 20 not in effect.contrast


def test_a_tiny_table_gives_no_all_clear():
    report = pdreport.analyze(lambda t: (t.x0 * np.sign(t.x1)).to_numpy(), uniform_table(10, 2))
    assert headline(report).endswith("but 10 rows are too few to tell.")


def test_numbers_read_as_people_write_them():
    assert [number(value) for value in (1234567, -0.012345, 12.0, 3e-9)] == ["1,230,000", "−0.0123", "12", "3e−9"]
    assert [percent(share) for share in (0.0001, 0.015, 0.48, 0.9999, 1)] == [
        "under 0.1%",
        "1.5%",
        "48%",
        "over 99.9%",
        "100%",
    ]
