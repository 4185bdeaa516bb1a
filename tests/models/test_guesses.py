"""What is inferred of a model or a table is proven or asked for."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import pdreport
from pdreport import InputError
from tests.support import assert_curves, plain_loop

lightgbm, xgboost, catboost = map(pytest.importorskip, ["lightgbm", "xgboost", "catboost"])
sm = pytest.importorskip("statsmodels.api")
QUICK = {"grid": 8, "rows": 200, "jobs": 1}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"days": rng.integers(7, 400, 600) * 1.0, "a": rng.normal(50, 10, 600), "b": rng.gamma(2, 30, 600)}
    )
    return X, X.days / 10 + X.a + np.sqrt(X.b) * 3 + rng.normal(0, 2, 600)


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        pdreport.analyze(*arguments, **QUICK | options)
    return caught.value


TREES = {
    "forest": lambda: RandomForestRegressor(10, random_state=0),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=30),
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=30, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=30, n_jobs=1),
    "catboost": lambda: catboost.CatBoostRegressor(30, verbose=0, thread_count=1, allow_writing_files=False),
}


@pytest.mark.parametrize("learner", TREES)
def test_blanks_are_asked_about_only_if_the_trees_never_saw_one(table, learner):
    X, y = table
    holed = X.assign(a=X.a.mask(X.index % 7 == 0))
    filled = holed.fillna(holed.median())
    model = TREES[learner]().fit(filled, y)
    assert refusal(model, holed).fix == {"fill": ["a=median"]}
    assert_curves(pdreport.ice(model, holed, fill="a=median", grid=5), model.predict, filled)
    assert pdreport.analyze(model, holed, fill={"a": "blank"}, **QUICK).by_name["a"].grid[-1] is None
    assert pdreport.analyze(TREES[learner]().fit(holed, y), holed, **QUICK).by_name["a"].grid[-1] is None


def test_a_dash_among_dollars_is_not_taken_for_zero_where_the_model_takes_blanks(save):
    amounts = pd.Series(np.tile([800.0, 700, 900, np.nan], 30))
    file = save(pd.DataFrame({"fee": amounts.map("${:.0f}".format).replace("$nan", "-"), "other": range(120)}))
    assert "dash" in refusal(lambda X: X.fee.astype(float).fillna(800) + X.other, file).fix


def test_a_blank_sets_no_dummy_unless_that_is_said(table, save):
    X, y = table
    X = X.assign(plan=np.resize(["basic", "pro", None], len(X)))
    dummies = pd.get_dummies(X.fillna({"plan": "Unknown"}))
    model = LinearRegression().fit(dummies, y + 9 * dummies.plan_Unknown)
    assert refusal(model, save(X)).fix == {"fill": ["plan=Unknown"]}
    report = pdreport.analyze(model, save(X), fill="plan=Unknown", **QUICK | {"rows": "all"})
    assert report.outputs[0].mean == pytest.approx(model.predict(dummies).mean())


def test_a_name_that_lacks_a_unit_is_another_column(table):
    X, y = table
    model = LinearRegression().fit(X.rename(columns={"a": "margin %"}), y)
    assert "margin %" in str(refusal(model, X.rename(columns={"a": "margin"})))


def test_a_marker_reaches_a_shallow_tree_as_it_is(table):
    X, y = table
    X = X.assign(a=X.a.mask(X.index % 9 == 0, -999))
    model = DecisionTreeRegressor(max_depth=2, random_state=0).fit(X, y)
    report = pdreport.analyze(model, X, missing=-999, **QUICK | {"rows": "all"})
    assert report.outputs[0].mean == pytest.approx(model.predict(X).mean())
    assert report.by_name["a"].lead.pd[-1] == pytest.approx(model.predict(X.assign(a=-999)).mean())


def coded_model(X):
    return np.select([X.days == -1, X.days == -2, X.days == -3], [90, 10, 60], X.days / 10) + X.a / 10


@pytest.mark.parametrize("by", ["option", "config"])
def test_each_code_keeps_its_own_point_and_is_no_low_value(table, save, by, tmp_path):
    X = table[0].assign(days=table[0].days.mask(table[0].index % 3 == 0, -1 - table[0].index % 9 // 3))
    config = save('[columns.days]\nspecial = { "-1" = "never contacted", "-2" = "refused", "-3" = "lost" }', "c.toml")
    given = {"missing": [-1, -2, -3]} if by == "option" else {"config": config}
    days = pdreport.build(coded_model, X, tmp_path / "out", **QUICK | {"rows": "all", "grid": 12}, **given).by_name[
        "days"
    ]
    assert days.grid[:3] == [-3, -2, -1] and days.grid[3] >= 7
    np.testing.assert_allclose(days.lead.pd, plain_loop(coded_model, X, "days", days.grid).mean(axis=0), rtol=1e-6)
    assert "rises" in days.lead.sentence and ("never contacted" in days.lead.sentence) == (by == "config")


def test_a_value_at_one_end_that_most_rows_hold_gets_its_own_sentence(table):
    X = table[0].assign(days=table[0].days.mask(table[0].index % 5 > 0, -1))
    days = pdreport.analyze(coded_model, X, **QUICK | {"grid": 20}).by_name["days"]
    assert days.apart == [-1] and days.grid[1] >= 7 and len(days.grid) > 8
    assert "rises" in days.lead.sentence and "−1" in days.lead.sentence


@pytest.mark.parametrize("learner", ["forest", "lightgbm", "xgboost"])
def test_labels_prove_another_unit_or_two_swapped_columns(table, learner):
    X, y = table
    model = TREES[learner]().fit(X, y)
    assert "'days'" in str(refusal(model, X.assign(days=X.days / 7), y))
    bare = TREES[learner]().fit(X.to_numpy(), y)
    assert "'a'" in str(refusal(bare, X[["days", "b", "a"]], y))
    assert pdreport.analyze(bare, X, y, **QUICK).data.mismatch is None


def test_a_change_of_unit_that_only_lowers_predictions_which_are_too_high_proves_nothing():
    """The trees cut `days` far below its usual size, as they would if the table had it in another unit."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"days": rng.uniform(0, 100, 2000), "a": rng.normal(size=2000)})
    y = np.minimum(X.days.to_numpy(), 20) / 10 + X.a.to_numpy()
    model = DecisionTreeRegressor(max_leaf_nodes=40, random_state=0).fit(X, y)
    drifted = y - 1.5 + rng.normal(size=2000)
    errors = [np.mean((model.predict(one) - drifted) ** 2) for one in (X, X.assign(days=X.days / 5))]
    assert errors[1] < 0.9 * errors[0] and pdreport.analyze(model, X, drifted, **QUICK).data.mismatch is None


def test_the_hour_and_weekday_of_a_timestamp_are_varied_where_they_matter():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 24 * 300, 500), "h")
    X = pd.DataFrame({"when": times, "x": np.arange(500) % 7})

    def prepare(table):
        return pd.DataFrame({"hour": pd.to_datetime(table.when).dt.hour, "x": table.x})

    model = GradientBoostingRegressor(n_estimators=30).fit(prepare(X), 10 * (times.hour == 8) + X.x)
    report = pdreport.analyze(model, X, prepare=prepare, rows="all", jobs=1)
    hour = report.by_name["when (hour)"]
    np.testing.assert_allclose(hour.lead.pd, plain_loop(model.predict, prepare(X), "hour", hour.grid).mean(0), 1e-6)
    assert "when (weekday)" not in report.by_name and report.by_name["when"].lead.verdict == "inactive"


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["None", "NA", "Some"], ["NA", "None", "Some"]),
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["Café"] * 117 + ["café ", "Cafe\u0301", "CAFÉ"] + ["Bar"] * 80, ["Bar", "Café"]),
    ],
)
def test_groups_are_as_they_were_typed(table, save, cells, levels):
    X, y = table
    report = pdreport.analyze(
        LinearRegression().fit(X, y), save(X.assign(g=np.resize(cells, 600))), group_by="g", **QUICK
    )
    assert sorted(one.level for one in report.gaps[0].levels) == levels and not report.gaps[0].left_out


def test_groups_of_a_column_with_infinity(table):
    X, y = table
    grouped = X.assign(g=X.b.mask(X.index % 10 == 0, np.inf))
    (gap,) = pdreport.analyze(LinearRegression().fit(X, y), grouped, group_by="g", **QUICK).gaps
    assert sum(one.rows for one in gap.levels) == 600


def test_a_delta_lake_is_refused_and_parts_of_parquet_share_their_types(table, tmp_path):
    X, y = table
    model, folder = HistGradientBoostingRegressor(max_iter=5).fit(X.assign(a=X.a.mask(X.index < 99)), y), tmp_path / "t"
    folder.mkdir()
    X[:99].assign(a=None, days=X.days[:99].astype(int)).to_parquet(folder / "0.parquet")
    X[99:].assign(days=X.days + 0.5).to_parquet(folder / "1.parquet")
    assert pdreport.analyze(model, folder, **QUICK).data.rows == 600
    (folder / "_delta_log").mkdir()
    assert "Delta" in str(refusal(model, folder))


def test_a_model_with_a_formula_gets_a_frame(table):
    class Formula:
        formula, feature_names_, n_features_in_ = "a*b", ("a", "b", "a:b"), 3

        def predict(self, X):
            return X.a * X.b if hasattr(X, "a") else X[:, 2]

    X = table[0][["a", "b", "days"]]
    assert_curves(pdreport.ice(Formula(), X, grid=4), Formula().predict, X)


@pytest.mark.parametrize("scale", [lambda y: y / 100, np.cbrt])
def test_a_scale_that_the_labels_do_not_prove_is_not_undone(table, scale):
    X, price = table[0], table[1] * 100
    assert "other units" in str(refusal(LinearRegression().fit(X, scale(price)), X, price))


def test_labels_of_1_and_2_are_paired_by_what_the_model_predicts(table):
    X, y = table
    model = LogisticRegression().fit(X, (y > y.median()) * 1)
    for labels in (1 + (y > y.median()), 2 - (y > y.median())):
        metrics = {one.key: one.estimate for one in pdreport.analyze(model, X, labels, **QUICK).evaluation.metrics}
        assert metrics["roc_auc"].value > 0.9


def test_a_threshold_in_the_bundle_is_asked_about(table, save):
    X, y = table
    file = save({"clf": LogisticRegression().fit(X, y > 90), "best_threshold": 0.15})
    assert refusal(file, X, y > 90).fix == {"threshold": ["0.15"]}
    assert pdreport.analyze(file, X, y > 90, threshold=0.15, **QUICK).model.threshold == 0.15


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(objective="survival:cox", n_estimators=10),
        catboost.CatBoostRegressor(10, loss_function="Cox", verbose=0, allow_writing_files=False),
    ],
)
def test_a_risk_is_not_named_or_scored_as_the_time(table, model):
    X, y = table
    report = pdreport.analyze(model.fit(X, y), X, y.rename("time"), **QUICK)
    assert [one.name for one in report.outputs] == ["risk score"] and report.evaluation is None


def test_outputs_that_are_not_the_target_are_not_scored_against_it(table):
    X, y = table[0], table[1].rename("y")
    both = catboost.CatBoostRegressor(30, loss_function="RMSEWithUncertainty", verbose=0, allow_writing_files=False)
    assert [one.name for one in pdreport.analyze(both.fit(X, y), X, y, **QUICK).outputs] == ["y"]
    uplift = type("UpliftTree", (), {"predict": lambda _, X: X.a / 500})()
    report = pdreport.analyze(uplift, X, (y > 90) * 1, **QUICK)
    assert report.outputs[0].name == "uplift" and report.evaluation is None


def test_the_scores_of_a_custom_loss_are_no_chances(table, tmp_path):
    X, y = table
    model = catboost.CatBoost({"iterations": 20, "loss_function": "Logloss", "allow_writing_files": False})
    model.fit(X, (y > 90) * 1, verbose=0).save_model(tmp_path / "m.json", format="json")
    stored = json.loads((tmp_path / "m.json").read_text())
    stored["model_info"]["params"]["loss_function"]["type"] = "PythonUserDefinedPerObject"
    del stored["model_info"]["class_params"]
    (tmp_path / "m.json").write_text(json.dumps(stored))
    report = pdreport.analyze(tmp_path / "m.json", X, (y > 90) * 1, **QUICK)
    assert report.model.task == "score" and not report.alarms


def test_a_mixed_model_says_that_it_lacks_its_groups(table):
    X, y = table
    model = sm.MixedLM(y + X.index % 9, sm.add_constant(X), X.index % 9).fit()
    assert "without its groups" in pdreport.analyze(model, X, **QUICK).data.cautions[0]


def test_a_binary_booster_with_a_starting_score_is_not_blamed_for_bias(table):
    X, y = table
    data = lightgbm.Dataset(X, (y > 100) * 1, init_score=np.full(600, -2.0))
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, data, 20)
    assert "offset" in str(refusal(booster, X, (y > 100) * 1))


def test_only_a_recipe_that_is_fully_recorded_is_refitted(table, tmp_path):
    X, y = table
    xgboost.XGBRegressor(n_estimators=5, max_depth=2).fit(X, y).save_model(tmp_path / "m.json")
    assert "--other-fit" in str(refusal(tmp_path / "m.json", X, y, refit=2))
    coded = X.assign(days=X.days.astype(int) % 5)
    given = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(coded, y, categorical_feature=["days"])
    assert "--other-fit" in str(refusal(given, coded, y, refit=2))


def test_a_refit_stops_where_the_model_did(table, run):
    from pdreport.models.refits import Refitter

    X, y = table
    noise = (X[:100], y[:100].to_numpy()[::-1])
    cat = catboost.CatBoostRegressor(300, early_stopping_rounds=3, verbose=0, allow_writing_files=False)
    cat.fit(X, y, eval_set=noise)
    assert Refitter(run(cat, X, y), 0)(0).model.tree_count_ == cat.tree_count_ < 50
    light = lightgbm.LGBMRegressor(num_iterations=300, early_stopping_round=3, verbose=-1).fit(X, y, eval_set=[noise])
    assert Refitter(run(light, X, y), 0)(0).model.booster_.num_trees() == light.best_iteration_ < 50


@pytest.mark.parametrize("joined", [tuple, lambda parts: make_pipeline(*parts)])
def test_a_dict_vectorizer_and_a_level_spelt_as_a_question_mark(table, save, joined):
    X, y = table[0].assign(job=np.resize(["?", "clerk", "chef"], 600)), table[1]
    vectorizer = DictVectorizer(sparse=False).fit(X.to_dict("records"))
    model = LinearRegression().fit(vectorizer.transform(X.to_dict("records")), y + 5 * (X.job == "?"))
    curves = pdreport.ice(save(joined((vectorizer, model))), save(X), grid=4)
    assert_curves(curves, lambda rows: model.predict(vectorizer.transform(rows.to_dict("records"))), X)
    dummies = pd.get_dummies(X)
    model = LinearRegression().fit(dummies, y + 5 * (X.job == "?"))
    curves = pdreport.ice(model, save(X), grid=4)
    assert_curves(curves, lambda rows: model.predict(pd.get_dummies(rows).reindex(columns=[*dummies], fill_value=0)), X)


def test_patsys_columns_and_a_binomial_model_of_proportions(table):
    from patsy import dmatrix

    X, shares = table[0].assign(plan=np.resize(["x", "y", "z"], 600)), table[1] / table[1].max() * 0.9
    design = dmatrix("a + C(plan)", X, return_type="dataframe")
    model = sm.GLM(shares, design, family=sm.families.Binomial()).fit()
    report = pdreport.analyze(model, X, shares, **QUICK | {"rows": "all"})
    assert {*report.by_name} == {"a", "plan"} and report.evaluation.rows == 600
    assert report.outputs[0].mean == pytest.approx(model.predict(design).mean())


def test_an_mlflow_signature_of_numbers_and_xgboosts_old_format(table, save, tmp_path):
    X, y = table
    inputs = json.dumps([{"type": "double", "name": at} for at in range(3)])
    save(json.dumps({"flavors": {"sklearn": {"pickled_model": "m.pkl"}}, "signature": {"inputs": inputs}}), "MLmodel")
    save(model := LinearRegression().fit(X.to_numpy(), y), "m.pkl")
    assert_curves(pdreport.ice(tmp_path, X, grid=3), lambda rows: model.predict(rows.to_numpy()), X)
    old = save(
        b"\0\0\0?\3" + bytes(131) + b"\x10" + bytes(7) + b"reg:squarederror\6" + bytes(7) + b"gbtree", "old.model"
    )
    assert "old binary format" in str(refusal(old, X))


def test_ordinary_files_are_read(save, tmp_path):
    def rows(file):
        return pdreport.ice(lambda X: X.iloc[:, 0] * 1.0, file, drop="note")["x^2"].ice.shape[1]

    text = "x^2,note\n" + "".join(f"{n},{'long ' * 30_000 * (n == 3)}\n" for n in range(9))
    with zipfile.ZipFile(tmp_path / "mac.zip", "w") as archive:
        for name, content in {".DS_Store": "\0", "__MACOSX/._t.csv": "\0", "t.csv": text}.items():
            archive.writestr(name, content)
    assert rows(save(text)) == rows(tmp_path / "mac.zip") == 9


@pytest.mark.parametrize("strict", [False, True])
def test_a_workbook_whose_formulas_give_zero_also_as_strict_xml(tmp_path, strict):
    pd.DataFrame({"x": range(9), "z": "=0*1"}).to_excel(tmp_path / "plain.xlsx", index=False)
    changes = {b"<v></v>": b"<v>0</v>", b"<v />": b"<v>0</v>", b"<v/>": b"<v>0</v>", b'fullCalcOnLoad="1"': b""}
    if strict:
        old, new = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
        changes[old + b"spreadsheetml/2006/main"] = new + b"spreadsheetml/main"
        changes[old + b"officeDocument/2006/relationships"] = new + b"officeDocument/relationships"
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as source, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as saved:
        for name in source.namelist():
            content = source.read(name)
            for old, new in changes.items():
                content = content.replace(old, new)
            saved.writestr(name, content)
    assert pdreport.ice(lambda X: X.x + X.z, tmp_path / "t.xlsx")["x"].pd.tolist() == [[*range(9)]]
