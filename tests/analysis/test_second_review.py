"""Which model is more accurate, whether the data moved, and the approval of a model."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.linear_model import LinearRegression, LogisticRegression

import pdreport
from pdreport.site.pages import card_readme
from pdreport.site.words.comparing import comparison_lead, source_text
from pdreport.terminal import Watcher
from tests.support import uniform_table

X = uniform_table(1000, 3)
Y = (X.x0 + X.x1 + 0.25 * X.x2 + np.random.default_rng(1).normal(0, 0.5, 1000)).rename("y")


def report(columns="x0 x1 x2", rows=slice(None), y=Y, held_out=True, table=X, learner=LinearRegression):
    model = learner().fit(X[columns.split()], y)
    return pdreport.analyze(model, table[columns.split()].iloc[rows], y.iloc[rows], held_out=held_out, grid=12)


@pytest.fixture(scope="module")
def full():
    return report()


def test_a_paired_test_sees_what_the_intervals_cannot_and_names_the_cost_of_a_removal(full):
    less = report("x0 x1")
    losses = [(LinearRegression().fit(X[names], Y).predict(X[names]) - Y) ** 2 for names in (["x0", "x1"], [*X])]
    forward, back = pdreport.compare(full, less), pdreport.compare(less, full)
    assert ttest_rel(*losses).pvalue < 1e-3 and (forward.better, back.better) == ("old", "new")
    inputs, accuracy, _ = comparison_lead(forward)
    assert "no longer takes x2" in inputs and "cost of removing x2" in accuracy and "paired" in accuracy
    assert forward.same_data and "comes from the model" in source_text(forward)
    other = pdreport.compare(full, report("x0 x1", slice(10, None)))
    assert (
        other.better is None and "intervals" in comparison_lead(other)[1] and "cannot tell" in comparison_lead(other)[1]
    )
    assert pdreport.compare(full, report("x0", slice(10, None))).better == "old"


def test_the_same_rows_are_paired_in_any_order_and_for_either_class(full):
    same = pdreport.compare(full, report(rows=np.random.default_rng(0).permutation(1000)))
    assert same.contest.paired and same.better is None and comparison_lead(same)[-1].startswith("Nothing material")
    labels = (pd.Series(np.where(Y > 0, *names)) for names in (("yes", "no"), ("left", "stayed")))
    old, new = (
        report(columns, y=y, learner=LogisticRegression) for columns, y in zip(("x0", "x0 x1"), labels, strict=True)
    )
    assert pdreport.compare(old, new).contest.paired and pdreport.compare(old, new).better == "new"


def test_equal_models_are_seldom_told_apart():
    def noisy(seed):
        errors = pd.Series(np.random.default_rng(seed).normal(0, 0.3, 300), X.x0[:300])
        return pdreport.analyze(
            lambda t: t.x0 + t.x0.map(errors).fillna(0), X[["x0"]][:300], Y[:300], held_out=True, grid=2
        )

    assert sum(pdreport.compare(noisy(2 * at), noisy(2 * at + 1)).better is not None for at in range(20)) <= 3


def test_no_model_wins_on_rows_that_it_may_have_seen(full):
    flattered = pdreport.compare(report("x0"), report(held_out=False))
    assert flattered.better is None and "trained on these rows" in comparison_lead(flattered)[1]
    assert pdreport.compare(report("x0", held_out=False), full).better == "new"


def test_another_target_is_not_compared_for_accuracy(full):
    comparison = pdreport.compare(full, report(y=(3 * X.x0).rename("z")))
    assert comparison.better is None and "different targets" in comparison_lead(comparison)[0]


@pytest.mark.parametrize(
    ("change", "drifted"),
    [
        (lambda t: t, []),
        (lambda t: t.assign(a=t.a + 0.5), ["a"]),
        (lambda t: t.assign(a=t.a * 2), ["a"]),
        (lambda t: t.assign(n=t.n.mask(t.index % 4 == 0)), ["n"]),
        (lambda t: t.assign(plan=t.plan.mask(t.index % 3 == 0, "x")), ["plan"]),
    ],
)
def test_drift_names_the_inputs_that_moved_and_no_other(change, drifted):
    def analysed(seed, change):
        rng = np.random.default_rng(seed)
        columns = {"a": rng.normal(size=1500), "n": rng.poisson(2, 1500), "z": rng.lognormal(size=1500).round(1)}
        table = pd.DataFrame(
            columns | {"plan": rng.choice([*"xyz"], 1500), "shop": rng.choice([*"abcdefghijklmnopqrst"], 1500)}
        )
        return pdreport.analyze(lambda t: t.a.to_numpy(), change(table))

    comparison = pdreport.compare(analysed(0, lambda t: t), analysed(1, change))
    assert [one.feature for one in comparison.drift] == drifted
    assert all(sum(shares) == pytest.approx(1) for one in comparison.drift for shares in one.shares)


def test_the_command_gates_summarises_and_tells_the_table_from_the_model(command, save, tmp_path):
    good, poor = (save(LinearRegression().fit(X, y)) for y in (Y, X.x0))
    cases = {"a": (good, X, True), "b": (poor, X, True), "c": (good, X.assign(x2=X.x2 + 0.6), False)}
    for name, (model, table, held_out) in cases.items():
        (tmp_path / name).mkdir()
        stored = pdreport.analyze(model, table, Y, held_out=held_out, grid=12).to_dict()
        (tmp_path / name / "report.json").write_text(json.dumps(stored))
    command("compare", "a", "b", "--fail-on", "worse", "--summary", "s.md", status=1)
    assert "The old model is more accurate" in (tmp_path / "s.md").read_text(encoding="utf-8")
    pdreport.compare(tmp_path / "b", tmp_path / "a", fail_on="worse", progress=(progress := Watcher()))
    assert progress.tripped is None
    pdreport.compare(tmp_path / "a", tmp_path / "c", tmp_path / "moved", fail_on="worse", progress=progress)
    page = (tmp_path / "moved/index.html").read_text(encoding="utf-8")
    assert progress.tripped and "comes from the table" in page and "drift-0.svg" in page


def test_an_approval_is_for_one_model_file(save, tmp_path):
    first, second = (save(LinearRegression().fit(X, y)) for y in (Y, X.x0))
    config = save('[card]\nintended_use = "Pricing."', "c.toml")
    analysed = pdreport.analyze(first, X, config=config, grid=3)
    for name in ("Board", "Audit"):
        pdreport.review(analysed, "model", by=name, note="Until June.", config=config)
    site = pdreport.render(analysed, tmp_path / "r", config=config, jobs=1).parent
    opening = (site / "document.html").read_text(encoding="utf-8").partition("Conclusions")[0]
    assert all(part in opening for part in ("Pricing.", "Approved by Board", "Approved by Audit", "Until June."))
    assert "Approved by Board" in (site / "model-card/README.md").read_text(encoding="utf-8")
    later = pdreport.analyze(second, X, config=config, grid=3)
    assert not later.approvals and "not approved" in card_readme(later)
    with pytest.raises(pdreport.InputError, match="model file"):
        pdreport.review(report(), "model", by="Board", note="Yes.", config=config)


def test_one_model_on_two_tables_is_not_told_as_two_models(save):
    model, noise = save(LinearRegression().fit(X, Y)), np.random.default_rng(2).normal(0, 0.7, 500)
    old = pdreport.analyze(model, X[:500], Y[:500], held_out=True, grid=4)
    new = pdreport.analyze(model, X[500:], Y[500:] + noise, held_out=True, grid=4)
    assert comparison_lead(pdreport.compare(old, new))[0].startswith("The same model is less accurate on the new table")


def test_two_small_samples_of_one_table_show_no_drift():
    samples = (uniform_table(100, 6, seed).assign(kind=lambda t: (t.x0 * 99 // 1 % 4).map(str)) for seed in (0, 1))
    old, new = (pdreport.analyze(lambda t: t.x0.to_numpy(), table) for table in samples)
    assert pdreport.compare(old, new).drift == []


def test_the_gate_on_a_worse_model_passes_a_draw_but_not_what_it_could_not_compare(full):
    unlabelled = pdreport.analyze(lambda t: t.x0.to_numpy(), X, grid=4)
    for new, trips in ((full, False), (unlabelled, True), (report(held_out=False), True)):
        pdreport.compare(full, new, fail_on="worse", progress=(progress := Watcher()))
        assert bool(progress.tripped) == trips
