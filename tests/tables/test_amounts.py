"""Ordinary files give the table that a clean one gives."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import pdreport
from pdreport import InputError

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {"net pay": rng.normal(900, 1500, 40).round(2), "1st year": rng.integers(1, 9, 40), "member?": rng.random(40) < 0.5}
)
CLEAN.loc[:1, "net pay"] = 0
MODEL = Ridge().fit(CLEAN, range(40))


def german(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "spell",
    [
        lambda v: f"${v:,.2f}",
        lambda v: f"{'-' * (v < 0)}£{abs(v):,.2f}",
        lambda v: f"{v:.2f} €".replace(".", ","),
        lambda v: f"{german(v)}\N{NO-BREAK SPACE}EUR",
        lambda v: f"({-v:,.2f})" if v < 0 else f"{v:,.2f}",
        lambda v: f" $({-v:,.2f})" if v < 0 else f" ${v:,.2f} " if v else " $-   ",
        lambda v: f"{v:.2f}" if v else " -   ",
        lambda v: f"{v:,.2f}" if v else "–",
    ],
)
@pytest.mark.parametrize("separator", [",", ";"])
def test_formatted_amounts(run, save, spell, separator):
    text = CLEAN.assign(**{"net pay": CLEAN["net pay"].map(spell)}).to_csv(index=False, sep=separator)
    pd.testing.assert_frame_equal(run(MODEL, save(text)).X, CLEAN, check_exact=True)


def test_two_currencies_in_one_column_are_refused(run, save):
    with pytest.raises(InputError, match="mixes the units"):
        run(MODEL, save(CLEAN.assign(**{"net pay": ["$5", "6 €"] * 20})))


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("Verdadero", "Falso")])
def test_truth_in_other_languages(run, save, yes, no):
    spelled = CLEAN["member?"].map({True: yes, False: no})
    pd.testing.assert_frame_equal(run(MODEL, save(CLEAN.assign(**{"member?": spelled}))).X, CLEAN)


def test_a_table_that_r_wrote(run, save):
    lines = [
        f'"{at + 1}" {pay} {year} {str(member).upper()}'
        for at, (pay, year, member) in enumerate(CLEAN.itertuples(index=False))
    ]
    problem = run(MODEL, save("\n".join(['"net.pay" "X1st.year" "member."', *lines])))
    np.testing.assert_array_equal(problem.X, CLEAN)


def test_names_that_differ_in_a_symbol_are_not_matched(run):
    with pytest.raises(InputError, match="age<18"):
        run(Ridge().fit(pd.DataFrame({"age<18": [0, 1]}), [0, 1]), pd.DataFrame({"age>18": [0, 1]}))


@pytest.mark.parametrize("kind", ["feather", "jsonl", "jsonl.gz", "json", "npy", "folder"])
def test_other_formats(run, tmp_path, kind):
    path = tmp_path / f"table.{kind}"
    if kind in ("feather", "folder"):
        pytest.importorskip("pyarrow")
    {
        "feather": lambda: CLEAN.to_feather(path),
        "npy": lambda: np.save(path, CLEAN.to_numpy(float)),
        "folder": lambda: CLEAN.to_parquet(path, partition_cols=["1st year"]) or (path / "_SUCCESS").touch(),
    }.get(kind, lambda: CLEAN.to_json(path, orient="records", lines=kind != "json"))()
    problem = run(MODEL, path)
    assert sorted(problem.X.to_numpy(float).tolist()) == sorted(CLEAN.to_numpy(float).tolist())
    assert problem.data_origin.file == path.name


@pytest.mark.parametrize("place", ["first", "last"])
@pytest.mark.parametrize("spell", [str, "${:,.0f}".format])
def test_an_unlabelled_sum_row_is_not_data(run, save, place, spell):
    rows = CLEAN.assign(**{"net pay": CLEAN["net pay"].abs().round()}).astype(object)
    total = rows.sum().to_frame().T.assign(**{"member?": ""})
    whole = pd.concat([total, rows] if place == "first" else [rows, total])
    problem = run(MODEL, save(whole.assign(**{"net pay": whole["net pay"].map(spell)})))
    assert len(problem.X) == 40 and problem.cautions == (f"The table's {place} row is a total, and was left out.",)


@pytest.mark.parametrize("seed", range(20))
def test_no_real_row_is_taken_for_a_sum(run, save, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(-2, 4, (12, 2)) ** 3, columns=["a", "b"])
    assert len(run(Ridge().fit(rows, range(12)), save(rows)).X) == 12


def test_formulas_that_were_never_calculated_are_refused_where_they_matter(run, tmp_path):
    pytest.importorskip("openpyxl")
    CLEAN.assign(twice="=A2*2").to_excel(tmp_path / "t.xlsx", index=False)
    assert len(run(MODEL, tmp_path / "t.xlsx").X) == 40
    with pytest.raises(InputError, match="formulas in 'twice' that were never calculated"):
        run(MODEL, tmp_path / "t.xlsx", target="twice")


def test_a_code_page_that_was_only_detected_is_named(run, save):
    rows = pd.DataFrame({"city": ["Oslo"] * 6 + ["Уфа"]})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge()).fit(rows, range(7))
    file = save(rows.to_csv(index=False).encode("cp1251"))
    assert "--encoding" in " ".join(run(model, file).notes)
    named = run(model, file, encoding="cp1251")
    assert named.X.iloc[-1, 0] == "Уфа" and not named.notes


def test_options_match_names_as_loosely_as_the_table(save):
    config = save('[columns.NET_PAY]\nunit = "EUR"\n', "c.toml")
    report = pdreport.analyze(MODEL, CLEAN, features="Net Pay", pairs="net_pay:1ST YEAR", config=config, grid=3)
    assert set(report.by_name) == {"net pay", "1st year"} and report.texts.labels["net pay"].unit == "EUR"
