"""One row's prediction: its parts, its curves, and the ways of naming the row."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import pdreport
from pdreport.findings import shapley
from pdreport.site.words.explanation import crossing_text
from pdreport.site.words.voice import Voice
from tests.benchmarks import tables
from tests.support import customers, plain_loop, practical_pipeline, real_file, uniform_table


def by_every_order(predict, X, row):
    parts = dict.fromkeys(X, 0.0)
    for order in (orders := [*permutations(X)]):
        table = X
        for name in order:
            before, table = np.mean(predict(table)), table.assign(**{name: X[name][row]})
            parts[name] += (np.mean(predict(table)) - before) / len(orders)
    return parts


def tangled(t):
    return (t.x0 * t.x1 + np.where(t.x2 > 0, 2, -1) * t.x3 + t.x0**2 * t.x3).to_numpy()


@pytest.mark.parametrize(("enumerated", "error"), [(10**6, 1e-9), (0, 0.05)])
def test_the_parts_are_shapley_values_and_add_up(monkeypatch, enumerated, error):
    monkeypatch.setattr(shapley, "_ENUMERATED", enumerated)
    X = uniform_table(3000, 4)
    found, truth = pdreport.explain(tangled, X, row=7), by_every_order(tangled, X, 7)
    assert found.contributions == pytest.approx(truth, abs=error * max(map(abs, truth.values())))
    assert (found.prediction, found.baseline) == pytest.approx((tangled(X)[7], tangled(X).mean()))
    assert sum(found.contributions.values()) == pytest.approx(found.prediction - found.baseline, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_an_additive_models_parts_are_its_terms_less_their_means(weighted):
    X, weights = uniform_table(1500, 12), np.resize([0, 1, 5] if weighted else [1], 1500)
    terms = np.exp(3 * X) * np.arange(12)
    found = pdreport.explain(lambda t: np.exp(3 * t) @ np.arange(12), X.assign(w=weights), row=3, weights="w")
    assert found.contributions == pytest.approx((terms.iloc[3] - np.average(terms, 0, weights)).to_dict(), abs=1e-8)


def test_a_family_is_one_part_under_the_reports_name_and_follows_in_what_if():
    X = uniform_table(2000, 2).assign(twin=lambda t: 2 * t.x0 + 1)
    model = LinearRegression().fit(X, X.twin + X.x1)
    found = pdreport.explain(model, X, row=1)
    assert {*found.contributions} == {one.name for one in pdreport.analyze(model, X).families} == {"x0", "x1"}
    assert found.contributions["x0"] == pytest.approx(X.twin[1] - X.twin.mean())
    (one,) = (one for one in found.what_ifs if one.feature == "x0")
    assert one.own == pytest.approx(2 * np.array(found.about.by_name["x0"].grid) + 1 + X.x1[1], abs=0.05)


@pytest.mark.parametrize("table", ["telco", "hour"])
def test_two_seeds_agree_on_a_real_table(table):
    real_file("")
    model, X, _ = tables.fitted_on(table, "lightgbm")
    first, second = (pd.Series(pdreport.explain(model, X, row=2, seed=seed, jobs=1).contributions) for seed in (1, 2))
    assert (first - second).abs().max(skipna=False) < first.abs().max() / 10


def test_what_if_is_the_rows_own_curve_and_says_where_it_is_unlike_the_average():
    X = uniform_table(1000, 3).assign(x1=lambda t: (t.x1 > 0.6) * 1)
    row = int((X.x1 * X.x0.abs() * X.x2.abs()).argmax())

    def model(t):
        return (t.x0 * (1 - 3 * t.x1) + 2 * t.x2).to_numpy()

    found = pdreport.explain(model, X, row=row)
    curves = {one.feature: one for one in found.what_ifs}
    for name, one in curves.items():
        grid = found.about.by_name[name].grid
        assert one.own == pytest.approx(plain_loop(model, X[row : row + 1], name, grid)[0], abs=1e-5)
        assert grid[one.at] == pytest.approx(X[name][row])
    assert curves["x0"].unlike is not None and curves["x2"].unlike is None and found.selected is None


def test_the_crossing_is_the_smallest_change_that_the_table_holds():
    X = uniform_table(2000, 2)
    model = LogisticRegression().fit(X, 3 * X.x0 + X.x1 > 0)
    found = pdreport.explain(model, X, case={"x0": -0.3, "x1": 0.0}, threshold=0.8)
    assert (found.selected, found.crossing.feature) == (False, "x0")
    grid = [value for value in found.about.by_name["x0"].grid if value > -0.3]
    chances = model.predict_proba(pd.DataFrame({"x0": grid, "x1": 0.0}))[:, 1]
    assert (found.crossing.value, found.crossing.prediction) == (
        grid[np.argmax(chances >= 0.8)],
        pytest.approx(chances[chances >= 0.8][0]),
    )
    far = pdreport.explain(LogisticRegression().fit(X, X.x0 + X.x1 > 0.5), X, case={"x0": -0.9, "x1": -0.9})
    assert far.crossing is None and "No change of one family" in crossing_text(Voice(far.about), far)


def test_no_crossing_leads_to_a_combination_that_no_row_has():
    X = uniform_table(3000, 2).query("x0 < 0 or x1 > 0").reset_index(drop=True)
    options = {"case": {"x0": -0.5, "x1": -0.8}, "probabilities": True}
    assert pdreport.explain(lambda t: 0.1 + 0.8 * (t.x0 > 0.5), X, **options).crossing is None
    assert pdreport.explain(lambda t: 0.1 + 0.8 * (t.x0 > -0.2), X, **options).crossing.feature == "x0"


@pytest.mark.parametrize(
    ("case", "unusual"),
    [((0.5, 0.5, 0), []), ((0.5, 0.5, 3), ["x2"]), ((0.6, -0.6, 0), ["x0", "x1"]), ((0.5, 0.5, None), ["x2"])],
)
def test_a_case_unlike_the_table_is_told(case, unusual):
    X = uniform_table(3000, 3).query("x0 < 0 or x1 > 0")
    assert (
        pdreport.explain(lambda t: t.fillna(0).sum(axis=1), X, case=dict(zip(X, case, strict=True))).unusual == unusual
    )


def test_real_rows_are_seldom_called_unlike_their_table_but_a_mixed_one_is():
    X = pd.read_csv(real_file("housing.csv")).iloc[::30, [3, 5, 6]].reset_index(drop=True)

    def unusual(**which):
        return pdreport.explain(lambda t: t.sum(axis=1), X, grid=10, **which).unusual

    assert sum(bool(unusual(row=row)) for row in range(20)) <= 1
    assert unusual(case=dict(X.quantile(0.1)) | {"households": X.households.quantile(0.9)})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    import joblib

    folder, table = tmp_path_factory.mktemp("saved"), customers(400)
    model = practical_pipeline(HistGradientBoostingRegressor(max_iter=20)).fit(table.iloc[:, :5], table.spend)
    joblib.dump(model, folder / "m.pkl")
    table = table.assign(ref=[f"R{number:04d}" for number in range(400)])
    table.to_csv(folder / "t.csv", index=False)
    return folder / "m.pkl", folder / "t.csv", model, table


def test_every_way_of_naming_a_row_gives_its_prediction(saved, save):
    model, file, fitted, table = saved
    own = table.iloc[17, :5]
    ways = [{"row": 17}, {"where": "ref=R0017"}, {"where": {"income": own.income, "plan": own.plan}}, {"case": own}]
    ways += [
        {"case": save(table[17:18].assign(plan=own.plan.upper()))},
        {"case": save(json.dumps(own.to_dict(), indent=1, default=int), "c.json")},
    ]
    for data, way in [
        *((file, way) for way in ways),
        *((table.astype({"plan": "category"}), way) for way in ways[2::2]),
    ]:
        found = pdreport.explain(model, data, grid=3, **way)
        assert (found.prediction, found.baseline) == pytest.approx(
            (fitted.predict(table)[17], fitted.predict(table).mean())
        )
        assert found.values == own.to_dict()


@pytest.mark.parametrize(
    ("way", "message"),
    [
        (lambda _: {}, "exactly one way"),
        (lambda _: {"row": 400}, "from 0 to 399"),
        (lambda _: {"row": -1}, "from 0 to 399"),
        (lambda _: {"where": "ref=R9"}, "matches 0 rows"),
        (lambda _: {"where": "plan=pro"}, r"matches 1\d\d rows"),
        (lambda _: {"where": "reff=R9"}, "Did you mean 'ref'"),
        (lambda t: {"case": t[:1].drop(columns="age")}, "lacks 'age'"),
        (lambda t: {"case": t[:1].assign(plan="gold")}, "'gold' for 'plan', an unseen level"),
        (lambda t: {"case": t[:1].assign(age="old")}, "should hold numbers"),
        (lambda t: {"case": t[:2]}, "has 2 rows"),
    ],
)
def test_bad_input_gets_an_error_and_nothing_is_written(saved, tmp_path, way, message):
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.explain(*saved[:2], out=tmp_path / "e.html", **way(saved[3]))
    assert not [*tmp_path.iterdir()]


def test_an_unseen_level_cannot_shift_sorted_codes():
    X = customers(200)[["age", "plan"]]
    model = LinearRegression().fit(coded := X.assign(plan=X.plan.factorize(sort=True)[0]), X.age + 9 * coded.plan)
    assert pdreport.explain(model, X, case={"age": 30, "plan": "pro"}, codes="sorted").prediction == pytest.approx(48)
    with pytest.raises(pdreport.InputError, match="unseen level"):
        pdreport.explain(model, X, case={"age": 30, "plan": "a"}, codes="sorted")


def test_the_command_writes_one_private_page_and_replaces_only_its_own(saved, command, tmp_path):
    model, file, _, table = saved
    said = command("explain", model, file, "--where", "ref=R0017", "--withhold", "plan").stdout
    page = (tmp_path / "explanation.html").read_text(encoding="utf-8")
    assert said.count("\n  - ") == 3 and "one row's own values" in page and f"{table.income[17]:,}" in page
    assert page.count('src="data:') == page.count("src=") > 2 and "<script" not in page and "R00" not in page
    assert f">{table.plan[17]}<" not in page and not any(f"{one:,}" in page for one in table.income.drop(17) if one % 1)
    pdreport.explain(model, file, row=1, out=tmp_path / "explanation.html")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/.pdreport").write_text('{"kind": "report", "files": []}')
    for out, message in ((file, "left alone"), (tmp_path / "site/deep/e.html", "gets published")):
        with pytest.raises(pdreport.InputError, match=message):
            pdreport.explain(model, file, row=1, out=out)


def test_sampled_parts_add_up_exactly():
    found = pdreport.explain(lambda t: np.tanh(t.sum(axis=1)) * t.x0, uniform_table(20_000, 12), row=1)
    assert sum(found.contributions.values()) == pytest.approx(found.prediction - found.baseline, abs=1e-12)
