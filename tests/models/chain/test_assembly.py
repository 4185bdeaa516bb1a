"""Models whose steps were saved apart, or not at all. The oracle is the author's own code."""

import json
import re
from itertools import cycle, repeat

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVR

import pdreport
from pdreport import InputError
from tests.support import assert_curves, customers, published_text

pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")

TABLE = customers()
X, Y = TABLE.drop(columns=["spend", "churn"]), TABLE.spend
TEXT, NUMBERS = ["plan", "marital.status"], ["age", "income"]
COLUMNS = pd.get_dummies(X, drop_first=True).columns


def dummies(rows):
    return pd.get_dummies(rows).reindex(columns=COLUMNS, fill_value=0)


def coded(rows):
    return rows.assign(**{name: LabelEncoder().fit(X[name]).transform(rows[name]) for name in TEXT})


def forest():
    return RandomForestRegressor(10, max_depth=6, random_state=0)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"drop_first": True},
        {"dummy_na": True},
        {"prefix_sep": "="},
        {"columns": [*TEXT, "rooms"], "drop_first": True},
    ],
    ids=str,
)
def test_dummies_need_no_option(save, how):
    table = X.assign(plan=X.plan.mask(X.index % 9 == 0))
    names = pd.get_dummies(table, **how).columns

    def steps(rows):
        return pd.get_dummies(rows, **{**how, "drop_first": False}).reindex(columns=names, fill_value=0)

    model = forest().fit(steps(table), Y)
    for data in (table, save(table)):
        assert_curves(pdreport.ice(model, data, grid=5), lambda rows: model.predict(steps(rows)), table)


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: name.replace(" ", "_"),
        lambda name: re.sub(r"\W", "", name),
        lambda name: name.lower(),
        lambda name: re.sub(r"_(.*)", r"[T.\1]", name),
        lambda name: name.rpartition("_")[2],
    ],
    ids=["spaces", "symbols", "lower", "patsy", "no prefix"],
)
def test_dummies_are_found_under_other_spellings(rename):
    model = Ridge().fit(dummies(X).rename(columns=rename), Y)
    assert_curves(pdreport.ice(model, X, grid=4), lambda rows: model.predict(dummies(rows).rename(columns=rename)), X)


def test_the_report_names_the_base_level_and_lists_the_chain(tmp_path):
    scaler = StandardScaler().fit(dummies(X))
    model = forest().fit(scaler.transform(dummies(X)), Y)
    report = pdreport.build(model, TABLE, tmp_path / "r", before=scaler, target="spend", jobs=1)
    assert report.by_name["plan"].grid == ["basic", "plus", "pro"] and "exact tree walk" in report.engine
    assert report.model.chain == [
        "Dummies are made of plan and marital.status",
        "StandardScaler is applied to 7 columns",
        "RandomForestRegressor predicts",
    ]
    assert "In 'plan', 'basic' has no dummy of its own, so it is the base level." in report.data.notes
    assert "Dummies are made of plan" in published_text(tmp_path / "r") and pdreport.load(tmp_path / "r") == report


def test_a_level_that_the_table_lacks_is_never_set():
    model, part = Ridge().fit(dummies(X), Y), X[X.plan != "pro"].reset_index(drop=True)
    assert_curves(pdreport.ice(model, part, grid=3), lambda rows: model.predict(dummies(rows)), part)


def test_levels_that_were_spelled_otherwise_are_not_taken_for_the_base():
    with pytest.raises(InputError, match="for which the model has no dummy"):
        pdreport.ice(Ridge().fit(dummies(X), Y), X.assign(plan=X.plan.replace("pro", "professional")))


def test_the_chain_names_no_rare_level():
    table = pd.get_dummies(X.assign(plan=X.plan.mask(X.index == 3, "Zork")))
    scaler = StandardScaler().fit(table)
    model = Ridge().fit(scaler.transform(table), Y)
    for options in ({}, {"prepare": pd.get_dummies}):
        data = X.assign(plan=X.plan.mask(X.index == 3, "Zork")) if options else table
        assert "Zork" not in json.dumps(pdreport.analyze(model, data, before=scaler, grid=3, **options).to_dict())


@pytest.mark.parametrize("derived", ["age_squared", "age_20", "plan_cost", "rooms2"])
def test_a_derived_column_is_not_taken_for_a_dummy(derived):
    model = Ridge().fit(coded(X).assign(**{derived: X.age**2}), Y)
    with pytest.raises(InputError, match=f"{derived}.*--prepare"):
        pdreport.ice(model, X, codes="sorted")


@pytest.mark.parametrize(("make", "place"), [(Ridge, 0), (forest, 0), (forest, 3), (SVR, 3)])
def test_a_missing_column_that_is_named_like_a_dummy_is_not_filled_with_zeros(make, place):
    table = dummies(X)
    table.insert(place, "plan_cost", Y)
    with pytest.raises(InputError, match="plan_cost"):
        pdreport.ice(make().fit(table, Y), X)


def partly_scaled():
    scaler = MinMaxScaler().fit(X[NUMBERS])

    def steps(rows):
        rows = dummies(rows)
        rows[NUMBERS] = scaler.transform(rows[NUMBERS])
        return rows

    return [scaler], steps


def encoders_then_bare_scaler():
    scaler = StandardScaler().fit(coded(X).to_numpy())
    encoders = {name: LabelEncoder().fit(TABLE[name]) for name in [*TEXT, "churn"]}
    return [encoders, scaler], lambda rows: scaler.transform(coded(rows).to_numpy())


def listed_then_bare_scaler():
    names = list(COLUMNS[::-1])
    scaler = StandardScaler().fit(dummies(X)[names].to_numpy(float))
    return [names, scaler], lambda rows: scaler.transform(dummies(rows)[names].to_numpy(float))


def column_transformer():
    step = make_column_transformer((OneHotEncoder(), TEXT), (StandardScaler(), NUMBERS), remainder="passthrough").fit(X)
    return [step], step.transform


def one_hot_beside_the_rest():
    encoder = OneHotEncoder(drop="first", sparse_output=False).set_output(transform="pandas").fit(X[TEXT])
    return [encoder], lambda rows: pd.concat([encoder.transform(rows[TEXT]), rows.drop(columns=TEXT)], axis=1)


def ordinal_then_components():
    encoder = OrdinalEncoder().fit(X[TEXT])
    scaler = StandardScaler().fit(coded(X))
    components = PCA(3).fit(scaler.transform(coded(X)))
    return [encoder, scaler, components], lambda rows: components.transform(scaler.transform(coded(rows)))


def scalers_by_column():
    scalers = {name: StandardScaler().fit(X[[name]].to_numpy()) for name in NUMBERS}
    return [scalers], lambda rows: dummies(rows).assign(
        **{n: s.transform(rows[[n]].to_numpy()) for n, s in scalers.items()}
    )


PATTERNS = [
    partly_scaled,
    encoders_then_bare_scaler,
    listed_then_bare_scaler,
    column_transformer,
    one_hot_beside_the_rest,
    ordinal_then_components,
    scalers_by_column,
]


@pytest.mark.parametrize(("pattern", "bundle"), [*zip(PATTERNS, repeat(None)), *zip(PATTERNS, cycle([dict, tuple]))])
def test_steps_apply_whether_they_were_saved_apart_or_together(save, pattern, bundle):
    parts, steps = pattern()
    model = SVR(C=100).fit(steps(X)[:100], Y[:100])
    things = [model, "a remark", *parts[::-1], {"rmse": 1.5}, X.head()]
    saved = save(model if bundle is None else dict(enumerate(things)) if bundle is dict else tuple(things))
    before = [] if bundle else list(map(save, parts))
    options = {"before": before, "target": "spend", "drop": "churn", "grid": 4}
    assert_curves(pdreport.ice(saved, save(TABLE), **options), lambda rows: model.predict(steps(rows)), X)
    if bundle is None:
        report = pdreport.analyze(saved, save(TABLE), **options)
        assert ("exact kernel" in report.engine) == (pattern is not ordinal_then_components)


@pytest.mark.parametrize("name", ["columns.json", "wrapped.json", "columns.txt"])
def test_a_column_list_may_be_json_or_text(save, name):
    names = list(COLUMNS[::-1])
    model = Ridge().fit(dummies(X)[names].to_numpy(float), Y)
    text = {"columns.json": json.dumps(names), "wrapped.json": json.dumps({"data_columns": names})}.get(
        name, "\n".join(names)
    )
    curves = pdreport.ice(model, TABLE, before=save(text, name), grid=3)
    assert_curves(curves, lambda rows: model.predict(dummies(rows)[names].to_numpy(float)), X)


def test_parts_that_fit_together_in_several_ways_are_listed_with_how_to_choose(save):
    rows = X[NUMBERS]
    imputer, scaler = SimpleImputer().fit(rows), StandardScaler().fit(rows)
    model = Ridge().fit(scaler.transform(rows), Y)
    file = save({"imputer": imputer, "scaler": scaler, "model": model}, "all.pkl")
    with pytest.raises(
        InputError, match=r"more than one order.*all.pkl:model DATA --before \S+:imputer --before \S+:scaler"
    ):
        pdreport.ice(file, rows)
    curves = pdreport.ice(f"{file}:model", rows, before=[f"{file}:imputer", f"{file}:scaler"], grid=3)
    assert_curves(curves, lambda table: model.predict(scaler.transform(table)), rows)
    with pytest.raises(InputError, match=r"2 models.*ridge \(Ridge\).*svm \(SVR\)"):
        pdreport.ice(save({"ridge": model, "svm": SVR().fit(rows, Y)}), rows)
    with pytest.raises(InputError, match=r"has no part 'modle'. It holds 'imputer'"):
        pdreport.ice(f"{file}:modle", rows)


def test_a_step_that_is_also_inside_the_saved_pipeline_runs_once(save):
    model = make_pipeline(StandardScaler(), Ridge()).fit(X[NUMBERS], Y)
    assert_curves(pdreport.ice(save([model, model[0]]), X, grid=3), model.predict, X[NUMBERS])


def test_a_step_that_does_not_apply_is_an_error():
    model = Ridge().fit(X[NUMBERS].to_numpy(), Y)
    for step, cause in [
        (["age", "income", "rooms"], "lists 3 columns"),
        (LabelEncoder().fit(list("xyz")), "its levels"),
    ]:
        with pytest.raises(InputError, match=cause):
            pdreport.ice(model, X[NUMBERS], before=[step])
    with pytest.raises(InputError, match="takes none of the columns"):
        pdreport.ice(Ridge().fit(X[NUMBERS], Y), X, before=StandardScaler().fit(X[["rooms"]]))


def test_a_neighbouring_file_is_named_and_never_loaded(save, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    save(Trap(), "scaler.pkl")
    model = SVR().fit(StandardScaler().set_output(transform="pandas").fit_transform(dummies(X)), Y)
    with pytest.raises(InputError, match=r"Beside the model lies 'scaler.pkl'.*--before"):
        pdreport.analyze(save(model, "model.pkl"), X)
    assert not (tmp_path / "ran").exists()


def test_the_targets_own_encoder_and_scaler_are_undone():
    encoder = LabelEncoder().fit(TABLE.churn)
    classifier = LogisticRegression().fit(X[["age"]], encoder.transform(TABLE.churn))
    report = pdreport.analyze({"model": classifier, "label_encoder": encoder}, TABLE, target="churn")
    assert report.outputs[0].name == "yes" and report.evaluation.metrics[0].estimate.value > 0.7
    twin = TABLE.assign(member=TABLE.churn[::-1].to_numpy())
    assert pdreport.analyze((classifier, encoder), twin, target="churn", grid=2).outputs[0].name == "yes"
    scaler = StandardScaler().fit(Y.to_numpy()[:, None])
    model = Ridge().fit(X[NUMBERS], scaler.transform(Y.to_numpy()[:, None]).ravel())
    with pytest.warns(UserWarning, match="StandardScaler is undone"):
        curves = pdreport.ice({"model": model, "sc_y": scaler}, X, grid=3)
    assert_curves(curves, lambda rows: scaler.inverse_transform(model.predict(rows)[:, None]), X[NUMBERS])


def test_numbered_text_gets_one_refusal_whose_lines_can_be_pasted(command, save, tmp_path):
    model = forest().fit(coded(X), Y)
    files = save(model), save(TABLE)
    message = command("build", *files, status=2).stderr
    assert message.count("add --codes sorted") == 1 and "'plan', 'marital.status'" in message
    (tmp_path / "pdreport.toml").write_text(
        message[message.index("[columns") : message.index("Check that")], encoding="utf-8"
    )
    assert "from 0 to" not in command("build", *files, "--grid", 3).stdout
    assert (
        pdreport.load(tmp_path / "report").model.chain[0]
        == "Levels are numbered by the codes given: plan and marital.status"
    )
    pasted = pdreport.load(tmp_path / "report").by_name["plan"]
    assert pasted.kind == "categorical" and pasted.grid == ["basic", "plus", "pro"]
    assert pasted.lead.pd == pytest.approx([model.predict(coded(X.assign(plan=plan))).mean() for plan in pasted.grid])
    assert_curves(pdreport.ice(*files, codes="sorted", grid=3), lambda rows: model.predict(coded(rows)), X)


@pytest.mark.parametrize("how", ["codes", "before"])
def test_a_table_that_holds_the_codes_is_reported_in_levels(save, how):
    numbers = {"plan": {"pro": 1, "basic": 2, "plus": 7}}
    table = X[["age", "plan"]]
    model = forest().fit(table.assign(plan=table.plan.map(numbers["plan"])), Y)
    for data in (table, save(table.assign(plan=table.plan.map(numbers["plan"])))):
        curves = pdreport.ice(model, data, grid=3, **{how: numbers})
        assert_curves(curves, lambda rows: model.predict(rows.assign(plan=rows.plan.map(numbers["plan"]))), table)


def test_a_saved_ordinal_encoder_names_the_codes_that_a_table_holds():
    model = forest().fit(coded(X), Y)
    curves = pdreport.ice(model, coded(X), before=OrdinalEncoder().fit(X[TEXT]), grid=3)
    assert_curves(curves, lambda rows: model.predict(coded(rows)), X)


@pytest.mark.parametrize("then", ["dummies", "lightgbm", "xgboost"])
def test_codes_may_go_on_to_become_dummies_or_a_category(then):
    def steps(rows):
        rows = coded(rows).astype({"plan": pd.CategoricalDtype([0, 1, 2])})
        return pd.get_dummies(rows, drop_first=True) if then == "dummies" else rows

    model = {
        "dummies": forest,
        "lightgbm": lambda: pytest.importorskip(then).LGBMRegressor(n_estimators=10, verbose=-1),
        "xgboost": lambda: pytest.importorskip(then).XGBRegressor(n_estimators=10, enable_categorical=True),
    }[then]().fit(steps(X), Y)
    curves = pdreport.ice(model, X, before={name: LabelEncoder().fit(X[name]) for name in TEXT}, grid=3)
    assert_curves(curves, lambda rows: model.predict(steps(rows)), X)


def test_rows_whose_level_has_no_code_are_left_out():
    model = forest().fit(coded(X)[["age", "plan"]], Y)
    report = pdreport.analyze(model, X, codes={"plan": {"basic": 0, "plus": 1}}, grid=3)
    assert report.by_name["plan"].grid == ["basic", "plus"] and report.rows == X.index[X.plan != "pro"].tolist()


def test_levels_that_look_like_numbers_are_still_levels(save):
    table = X[["age"]].assign(children=np.resize(["0", "1", "2", "3+"], len(X)))
    steps = lambda rows: rows.assign(children=rows.children.str[0].astype(int))  # noqa: E731
    model = forest().fit(steps(table), Y + steps(table).children * 100)
    assert_curves(
        pdreport.ice(model, save(table), codes="sorted", grid=3), lambda rows: model.predict(steps(rows)), table
    )


def test_sorted_codes_are_refused_when_the_table_lacks_a_level():
    with pytest.raises(InputError, match="more codes for 'plan'"):
        pdreport.analyze(forest().fit(coded(X), Y), X[X.plan != "basic"], codes="sorted")


def test_sorted_codes_that_the_model_contradicts_are_refused():
    without_first = X[X.plan != "basic"]
    shifted = coded(without_first).assign(plan=lambda rows: rows.plan - 1)
    turned = coded(X)[["plan"]].assign(plan=lambda rows: 2 - rows.plan)
    ranked = coded(X).assign(income=X.income.astype(str).rank())
    for model, table, cause in [
        (SVR().fit(shifted, Y[shifted.index]), X, "fewer codes for 'plan'"),
        (Ridge().fit(turned, Y), TABLE, "worse than chance"),
        (
            RandomForestRegressor(5, random_state=0).fit(ranked, Y),
            X.assign(income=X.income / 150),
            "only whole numbers in 'income'",
        ),
    ]:
        with pytest.raises(InputError, match=cause):
            pdreport.analyze(model, table, codes="sorted", target="spend" if table is TABLE else None)


def test_new_columns_beside_the_rest_need_a_list_if_the_model_has_no_names():
    encoder = OneHotEncoder(sparse_output=False).fit(X[TEXT])

    def steps(rows):
        return np.hstack([encoder.transform(rows[TEXT]), rows.drop(columns=TEXT)])

    model = Ridge().fit(steps(X), Y)
    with pytest.raises(InputError, match="before or after the other columns") as refusal:
        pdreport.ice(model, X, before=encoder)
    names = json.loads(str(refusal.value).partition("--before: ")[2])
    curves = pdreport.ice(model, X, before=[encoder, names[3:] + names[:3]], grid=3)
    assert_curves(curves, lambda rows: model.predict(steps(rows)), X)


def test_a_function_in_a_file_can_give_probabilities(save, command, tmp_path):
    save("SLOPE = 0.1\n", "settings.py")
    code = "import numpy as np, settings\n\ndef chance(X):\n    return 1 / (1 + np.exp(5 - settings.SLOPE * X.age))\n"
    file = save(code, "net.py")
    command("build", f"{file}:chance", save(TABLE), "--target", "churn", "--probabilities", "--features", "age")
    report = pdreport.load(tmp_path / "report")
    assert (report.model.task, report.model.file) == ("binary", "net.py:chance")
    assert report.by_name["age"].lead.pd == pytest.approx(
        1 / (1 + np.exp(5 - 0.1 * np.array(report.by_name["age"].grid)))
    )
    assert {metric.key for metric in report.evaluation.metrics} >= {"roc_auc", "log_loss"}
    for model, cause in [
        (file, "net.py:NAME"),
        (f"{file}:chanse", "Did you mean 'chance'"),
        (lambda X: X.age, "0 to 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            pdreport.ice(model, X, probabilities=True)


@pytest.mark.parametrize("flavour", ["sklearn", "xgboost", "lightgbm", "catboost", "statsmodels"])
def test_a_folder_that_mlflow_wrote(tmp_path, flavour):
    mlflow, library = (
        pytest.importorskip("mlflow"),
        pytest.importorskip({"statsmodels": "statsmodels.api"}.get(flavour, flavour)),
    )
    rows, extra = X[NUMBERS].astype(float), {}
    if flavour == "sklearn":
        model, extra = forest().fit(rows.to_numpy(), Y), {"skops_trusted_types": ["sklearn.tree._tree.Tree"]}
    else:
        model = {
            "xgboost": lambda: library.XGBRegressor(n_estimators=5).fit(rows, Y),
            "lightgbm": lambda: library.LGBMRegressor(n_estimators=5, verbose=-1).fit(rows, Y),
            "catboost": lambda: library.CatBoostRegressor(5, verbose=0, allow_writing_files=False).fit(rows, Y),
            "statsmodels": lambda: library.OLS(Y, rows).fit(),
        }[flavour]()
    signature = mlflow.models.infer_signature(rows)
    getattr(mlflow, flavour).save_model(model, tmp_path / "m", signature=signature, pip_requirements=[], **extra)
    assert_curves(pdreport.ice(tmp_path / "m", TABLE.iloc[:, ::-1], grid=3), model.predict, rows)
    assert pdreport.analyze(tmp_path / "m", TABLE, grid=3).model.file == "m"
