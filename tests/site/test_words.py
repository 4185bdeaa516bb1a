import re

import numpy as np
import pandas as pd
import pytest

import pdreport
from pdreport.findings.shapes import shape_of
from pdreport.numerals import number, percent
from pdreport.site.pages import report_site
from pdreport.site.words.sentences import headline
from tests.benchmarks.audit import follows
from tests.support import effect_of, uniform_table


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (lambda x: (x - 40) ** 2, "falls to a low at 40, then rises. Raising"),
        (lambda x: -np.abs(x - 60), "rises to a peak at 60, then falls. Raising"),
        (lambda x: np.minimum(x, 50), "rises, then levels off from 50. Raising"),
        (lambda x: -np.maximum(x, 50), "is nearly flat up to 50, then falls. Raising"),
        (lambda x: x + 90 * (x > 62), "rises. It jumps by 95 between 60 and 65. Raising"),
        (lambda x: x + 300 * (x == 50), "rises. It spikes at 50. Raising"),
        (
            lambda x: 1.0 * (abs(x - 50) < 22),
            "is nearly flat up to 25, then rises. It then stays level from 30 to 70, then falls",
        ),
        (lambda x: np.sin(x / 5), "goes up and down: it is highest at"),
    ],
)
def test_turns_plateaus_jumps_and_spikes_are_named(shape, words):
    X = uniform_table(630, 2).assign(x0=np.resize(np.arange(0, 101, 5), 630))
    report = pdreport.analyze(lambda t: shape(t.x0.to_numpy()) * 1.0, X)
    assert effect_of(report, "x0").sentence.startswith(f"As x0 grows, the prediction {words}")


def test_the_course_of_a_jagged_curve_is_true_of_the_curve_as_drawn():
    rng, told = np.random.default_rng(0), 0
    for points in rng.integers(3, 41, 2000):
        curve = rng.normal(size=points).cumsum() + rng.standard_t(2, points) * rng.random()
        shape = shape_of(np.sort(rng.random(points)), curve, np.full(points, 1 / points))
        assert follows(shape, curve, [*range(points)]), (shape, curve)
        told += bool(shape.legs)
    assert told > 1500


def test_a_smooth_curve_has_no_jump_where_the_grid_is_wide():
    X = uniform_table(3000, 1).assign(x1=np.random.default_rng(1).normal(size=3000))
    assert "jumps" not in effect_of(pdreport.analyze(lambda t: np.exp(t.x1.to_numpy()), X), "x1").sentence


def test_a_plain_rise_needs_no_more_than_its_contrast():
    report = pdreport.analyze(lambda t: np.tanh(t.x0.to_numpy()), uniform_table(500, 2))
    assert effect_of(report, "x0").sentence.startswith("Raising x0 from −0.9")


def test_a_column_of_mostly_zeros_is_told_from_zero_in_round_numbers():
    rng = np.random.default_rng(0)
    X = uniform_table(4000, 1).assign(gain=np.where(rng.random(4000) < 0.92, 0, rng.lognormal(8.5, 0.6, 4000).round()))
    report = pdreport.analyze(lambda t: (3 * (t.gain > 6000) - 2 * t.gain.between(1, 3500) + t.x0).to_numpy(), X)
    start, end = (report.by_name["gain"].grid[at] for at in effect_of(report, "gain").contrast)
    assert start == 0 and end % 100 == 0


def test_a_deep_u_is_not_said_to_do_nothing():
    report = pdreport.analyze(lambda t: (2 * t.x0**2 + 3 * t.x0 * np.sign(t.x1)).to_numpy(), uniform_table(2000, 2))
    effect = effect_of(report, "x0")
    assert effect.verdict == "hidden" and "falls to a low at" in effect.sentence and " does " not in effect.sentence


def test_small_is_said_with_numbers_and_no_effect_only_of_what_moves_nothing():
    X = uniform_table(1000, 3)
    report = pdreport.analyze(lambda t: (10 * t.x0 + 0.2 * t.x1).to_numpy(), X)
    assert [effect.verdict for _, effect in report.effects()] == ["uniform", "inactive", "inactive"]
    assert effect_of(report, "x2").sentence == "Changing x2 does not change the prediction for any row that was tried."
    assert effect_of(report, "x1").sentence.endswith("the prediction of a typical row moves by 0.39.")


def test_an_effect_with_no_pattern_gives_the_direction_that_nearly_all_rows_share():
    def model(t):
        return (-t.x0 * np.exp(2.5 * np.sin(90 * t.x1 * t.x2 + 70 * t.x3))).to_numpy()

    effect = effect_of(pdreport.analyze(model, uniform_table(2000)), "x0")
    assert effect.verdict == "heterogeneous" and re.search(r"nine rows in ten the change is −\S+ to −", effect.sentence)


def test_the_rule_is_the_one_that_a_person_would_say():
    rng = np.random.default_rng(0)
    carat = np.where(rng.random(2000) < 0.1, 1, rng.uniform(0.3, 1.8, 2000).round(2))
    X = uniform_table(2000, 1).assign(
        depth=(3.97 * carat ** (1 / 3) + rng.normal(0, 0.005, 2000)).round(2), carat=carat
    )
    report = pdreport.analyze(lambda t: (t.x0 * (1 + 1.2 * (t.depth > 3.955) + (t.carat >= 1))).to_numpy(), X)
    assert "carat < 1 " in effect_of(report, "x0").sentence or "carat ≥ 1 " in effect_of(report, "x0").sentence


def test_every_level_of_a_rule_can_be_read_on_the_page():
    X = uniform_table(2000, 1).assign(state=np.resize([f"state {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"], 2000))
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.state < "state K", 1, -1)).to_numpy(), X)
    page = report_site(report).pages["features/000-x0.md"]
    assert all(state in page for state in set(X.state))


def test_the_group_of_all_other_levels_does_not_list_again_those_that_it_lacks():
    X = uniform_table(2000, 1).assign(state=np.resize([f"state {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"], 2000))
    X.loc[0, "state"] = "state Z"
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.state < "state I", 1, -1)).to_numpy(), X)
    lines = [line for line in report_site(report).pages["features/000-x0.md"].splitlines() if line.startswith("|")]
    assert sum("state H" in line for line in lines) == sum("all other rows | 60%" in line for line in lines) == 1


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


def test_a_bump_of_few_rows_is_not_the_lead_of_a_curve_that_rises():
    X = uniform_table(2000, 1).assign(bill=lambda t: 70 + 50 * t.x0).drop(columns="x0")
    report = pdreport.analyze(lambda t: (t.bill / 50 + 2.5 * t.bill.between(33, 37)).to_numpy(), X)
    assert re.match(r"As bill grows, the prediction rises. It spikes at .* raises", effect_of(report, "bill").sentence)


def test_two_peaks_are_both_named():
    X = pd.DataFrame({"hr": np.resize(np.arange(24), 1200)})
    report = pdreport.analyze(lambda t: sum(np.exp(-((t.hr - at) ** 2) / 4) for at in (8, 17)).to_numpy(), X)
    assert re.match(r"As hr grows, .* peak at 8, .* peak at 17, ", effect_of(report, "hr").sentence)


@pytest.mark.parametrize(("sign", "heading"), [(1, "Rises most at"), (-1, "Falls most at")])
def test_the_drivers_table_names_first_where_rows_react_most(sign, heading):
    report = pdreport.analyze(
        lambda t: (sign * t.x0 * (4 + t.iloc[:, 1:].sum(axis=1))).to_numpy(), uniform_table(1000, 6)
    )
    page = report_site(report).pages["features/000-x0.md"]
    assert f"| {heading} | And least at |" in page and re.search(r"\| x1 \| high \| low \|", page)


def test_a_sentence_has_two_conditions_at_most_and_gives_other_groups_as_a_range():
    X = uniform_table(3000, 4)
    slopes = np.array([-9, -4, -1, 1, 3, 5, 7, 12])
    for corner in (
        lambda t: 4 * (t.x1 > 0) + 2 * (t.x2 > 0) + (t.x3 > 0),
        lambda t: np.digitize(t.x1, [-0.5, 0, 0.5]) * 2,
    ):
        effect = effect_of(pdreport.analyze(lambda t, corner=corner: t.x0.to_numpy() * slopes[corner(t)], X), "x0")
        assert all(len(set(re.findall(r"x[123] [≤>]", part))) <= 2 for part in effect.sentence.split(". "))
    assert len(effect.subgroups) > 3 and re.search(r"groups.* −[\d.]+ to \+[\d.]+", effect.sentence)
