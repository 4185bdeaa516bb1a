import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import pdreport
from pdreport import InputError
from pdreport.tables.respelling import respelled
from tests.support import assert_curves, customers

TABLE = customers().assign(ref=lambda table: [f"c{row}" for row in table.index])
X = TABLE.drop(columns=["spend", "churn", "ref"])


def notebook(df):
    df = df.drop(columns=["ref", "churn"])
    df["per_room"] = df.income / df.rooms
    df["age"] = (df.age - df.age.min()) / (df.age.max() - df.age.min())
    df["plan"] = df.plan.astype("category").cat.codes
    return pd.get_dummies(df, drop_first=True)


def with_whole_table(function, model, table=TABLE):
    """The author's steps on changed rows, with the real ones along so that levels and extremes stay as they are."""

    def predict(rows):
        both = pd.concat([table.assign(**rows), table], ignore_index=True)
        return model.predict(function(both).drop(columns="spend").head(len(rows)))

    return predict


def test_derived_columns_follow_the_feature_that_is_varied(save):
    model = RandomForestRegressor(10, random_state=0).fit(notebook(TABLE).drop(columns="spend"), TABLE.spend)
    curves = pdreport.ice(model, save(TABLE), prepare=notebook, grid=4)
    assert_curves(curves, with_whole_table(notebook, model), X)


def test_the_function_comes_from_a_file_and_runs_before_saved_steps(save, command, tmp_path):
    save("def make(df):\n    return df.assign(per_room=df.income / df.rooms), df.spend\n", "features.py")
    rows = pd.get_dummies(X.assign(per_room=X.income / X.rooms)[["per_room", "plan"]])
    scaler = StandardScaler().fit(rows)
    model = Ridge().fit(scaler.transform(rows), TABLE.spend)
    save(scaler, "scaler.pkl")
    save('prepare = "features.py:make"\nbefore = ["scaler.pkl"]\ntarget = "spend"\n', "pdreport.toml")
    command("build", save(model), save(TABLE), "--grid", 3)
    report = pdreport.load(tmp_path / "report")
    assert set(report.by_name) == {"income", "rooms", "plan"} and "age" in report.data.ignored
    assert report.model.chain[0] == "The function make prepares the table"
    expected = [
        model.predict(scaler.transform(rows.assign(per_room=X.income / n))).mean() for n in report.by_name["rooms"].grid
    ]
    assert report.by_name["rooms"].lead.pd == pytest.approx(expected)


@pytest.mark.parametrize("statistic", ["median", "mean", "mode"])
def test_blanks_are_filled_as_in_the_whole_table(statistic):
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index % 7 == 0))[["age", "income"]]

    def fill(df):
        return df.fillna({"age": np.ravel(getattr(df.age, statistic)())[0]})

    model, value = Ridge().fit(fill(table), TABLE.spend), fill(table).age[0]
    assert_curves(
        pdreport.ice(model, table, prepare=fill, grid=3), lambda rows: model.predict(rows.fillna(value)), table
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda df: df.assign(age=df.age - df.age.mean()),
        lambda df: df.assign(age=df.age.rank()),
        lambda df: df.assign(age=df.groupby("plan").age.transform("median")),
    ],
)
def test_a_function_that_looks_at_other_rows_is_refused(function):
    with pytest.raises(InputError, match="'age' depends on the other rows"):
        pdreport.ice(Ridge().fit(X[["age", "income"]], TABLE.spend), X, prepare=function)


def test_rows_that_it_drops_are_left_out_and_stated(tmp_path):
    table = pd.concat([TABLE, TABLE.head(3)], ignore_index=True)
    model = Ridge().fit(X[["age", "rooms"]], TABLE.spend)

    def clean(df):
        return df[df.age < 70].drop_duplicates().sort_values("income")

    report = pdreport.build(
        model, table, tmp_path / "r", prepare=clean, target="spend", summary=tmp_path / "s.md", jobs=1
    )
    kept = clean(table).sort_index()
    assert report.rows == kept.index.tolist() and max(report.by_name["age"].grid) < 70
    assert report.evaluation.metrics[0].estimate.value == pytest.approx(model.score(kept[["age", "rooms"]], kept.spend))
    for page in ("r/index.html", "s.md"):
        assert f"leaves out {len(table) - len(kept)} rows of 603" in (tmp_path / page).read_text(encoding="utf-8")
    with pytest.raises(InputError, match="keep the index"):
        pdreport.analyze(model, table, prepare=lambda df: df[df.age < 70].reset_index(drop=True))


def test_amounts_that_it_parses_itself_are_swept_as_numbers(save):
    def parse(df):
        return df.assign(income=df.income.str.replace(r"[$,]", "", regex=True).astype(float))

    model = Ridge().fit(X[["age", "income"]], TABLE.spend)
    curves = pdreport.ice(model, save(X.assign(income=X.income.map("${:,.2f}".format))), prepare=parse, grid=5)
    assert_curves(curves, model.predict, X[["age", "income"]])


def test_levels_keep_the_numbers_of_their_first_appearance():
    def number(df):
        return df.assign(plan=pd.factorize(df.plan)[0])

    rows = X[["age", "plan"]]
    model, codes = Ridge().fit(number(rows), TABLE.spend), {level: at for at, level in enumerate(rows.plan.unique())}
    curves = pdreport.ice(model, rows, prepare=number, grid=3)
    assert_curves(curves, lambda table: model.predict(table.assign(plan=table.plan.map(codes))), rows)


@pytest.mark.parametrize(
    "how", [{"prepare": lambda df: df.assign(rooms=df.rooms > 2)}, {"codes": {"rooms": {1: 0, 2: 0, 3: 1, 4: 1}}}]
)
def test_a_target_that_was_cut_into_classes_is_scored(how):
    rows = TABLE[["age", "spend"]]
    model = RandomForestClassifier(5, max_depth=3, random_state=0).fit(rows, (TABLE.rooms > 2) * 1)
    metrics = pdreport.analyze(model, TABLE, target="rooms", grid=2, **how).evaluation.metrics
    assert next(one for one in metrics if one.key == "accuracy").estimate.value == pytest.approx(
        model.score(rows, TABLE.rooms > 2)
    )


def test_a_sample_of_curves_comes_from_the_rows_that_it_keeps():
    model = Ridge().fit(X[["age"]], TABLE.spend)
    with pytest.warns(UserWarning, match="leaves out"):
        curves = pdreport.ice(model, X, prepare=lambda df: df[df.age < 40], rows=20)
    assert len(curves["age"].rows) == 20 and X.age[curves["age"].rows].max() < 40


def test_faults_name_the_function():
    model = Ridge().fit(X[["age"]].assign(ratio=1), TABLE.spend)
    for function, cause in [
        (lambda df: df["Age"], "--prepare raised KeyError"),
        (lambda df: None, "returned a NoneType"),
        (lambda df: df, "The table from --prepare lacks 'ratio'"),
        (lambda df: df.assign(ratio=df.spend), "--target names 'spend', which the model takes as input"),
    ]:
        with pytest.raises(InputError, match=cause):
            pdreport.ice(model, TABLE, prepare=function, target="spend")


@pytest.mark.parametrize(
    ("real", "form", "new"),
    [
        (1234.5, "{:,.2f} €".format, 1200.0),
        (-0.345, lambda share: f"({-100 * share:.1f}%)".replace(".", ","), -0.3),
        (pd.Timestamp("2021-03-14"), "{:%d.%m.%Y}".format, pd.Timestamp("2021-04-01")),
    ],
)
def test_a_round_value_that_no_row_has_is_written_as_the_others_are(real, form, new):
    assert respelled(pd.Series([form(real)], [real]), pd.Series([new, real])).tolist() == [form(new), form(real)]
