"""Tables as people save them give the same values, or an error that names the cause."""

import bz2
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from pdreport.errors import InputError

FRAME = pd.DataFrame(
    {
        "city": ["Genève", "Zürich", "Köln", "Genève"],
        "unit_price": [1234.5, -0.25, 7.0, 3.125],
        "n": [1, 20, 3, 4],
    }
)
TEXT = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


def zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("table.csv", text)
    return content.getvalue()


def fitted(frame):
    columns = make_column_transformer((OneHotEncoder(), [frame.columns[0]]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeRegressor()).fit(frame, range(len(frame)))


@pytest.fixture(scope="module")
def model():
    return fitted(FRAME)


SAME = {
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands points": FRAME.to_csv(index=False, sep=";", decimal=",").replace("1234", "1.234"),
    "thousands commas": TEXT.replace("1234.5", '"1,234.5"'),
    "typographic minus": TEXT.replace("-", "−"),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": TEXT.replace("\n", "\r"),
    "gzip": gzip.compress(TEXT.encode(), mtime=0),
    "bzip2": bz2.compress(TEXT.encode(), 1),
    "zip": zipped(TEXT),
    "title": lines("Sales, by city,", ",,", HEADER, *LINES),
    "separator hint": lines("sep=;", *TEXT.replace(",", ";").splitlines()),
    "blank rows": lines("", HEADER, LINES[0], "", ",,", "   ", *LINES[1:], ",,", ",,"),
    "trailing commas": TEXT.replace("\n", ",\n"),
    "trailing commas below the header": lines(HEADER, *(line + "," for line in LINES)),
    "spaces": FRAME.to_csv(index=False, quoting=2).replace(",", ", "),
    "index": FRAME.to_csv(),
    "row names": lines(HEADER, *(f"r{row},{line}" for row, line in enumerate(LINES))),
    "total": lines(HEADER, *LINES, "Total,1244.375,28"),
    "header case": lines("CITY ,Unit Price,N", *LINES),
    "no header": lines(*LINES),
    "no last line end": TEXT.rstrip(),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_table(run, save, model, form):
    X = run(model, save(SAME[form])).X
    pd.testing.assert_frame_equal(X.set_axis(FRAME.columns, axis=1), FRAME, check_exact=True)


@pytest.mark.parametrize("form", ["title", "decimal commas", "index", "no header", "trailing commas"])
def test_forms_for_a_model_without_names(run, save, form):
    X = run(lambda rows: rows.iloc[:, 1] if hasattr(rows, "iloc") else rows[:, 1], save(SAME[form])).X
    pd.testing.assert_frame_equal(X.set_axis(FRAME.columns, axis=1), FRAME, check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "words", "options"),
    [
        ("cp949", ["도시", "서울특별시", "부산광역시"], {}),
        ("cp932", ["都市", "東京都のお店", "大阪府のお店"], {}),
        ("cp1251", ["город", "Москва", "Казань"], {"encoding": "cp1251"}),
    ],
)
def test_encodings(run, save, encoding, words, options):
    frame = pd.DataFrame({words[0]: words[1:] * 3, "n": range(6)})
    problem = run(fitted(frame), save(frame.to_csv(index=False).encode(encoding)), **options)
    pd.testing.assert_frame_equal(problem.X, frame)


@pytest.mark.parametrize("blank", ["", " ", "?", "NA", "n/a", "-", "#DIV/0!"])
@pytest.mark.parametrize("row", [1, 2500])
def test_blanks_among_numbers(run, save, monkeypatch, blank, row):
    monkeypatch.setattr("pdreport.tables.delimited._CHUNK_CELLS", 1)
    frame = pd.DataFrame({"a": np.random.default_rng(0).normal(size=3000), "b": range(3000)})
    model = DecisionTreeRegressor(max_depth=1).fit(frame, frame["b"])
    problem = run(model, save(frame.assign(a=frame["a"].astype(object).mask(frame.index == row, blank))))
    pd.testing.assert_frame_equal(problem.X, frame.assign(a=frame["a"].mask(frame.index == row)), check_exact=True)


def test_an_ambiguous_mark_needs_the_option(run, save):
    model = Ridge().fit(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [0, 1])
    path = save("a;b\n1.234;1\n12.500;2\n")
    with pytest.raises(InputError, match=r"'a' has numbers such as '1\.234'.*--decimal"):
        run(model, path)
    assert list(run(model, path, decimal=",").X["a"]) == [1234, 12500]
    assert list(run(model, path, decimal=".").X["a"]) == [1.234, 12.5]
    assert list(run(model, save("a;b\n1.234;1,5\n12.500;2\n")).X["a"]) == [1234, 12500]
    assert list(run(model, save("a,b\n1.234,1\n12.500,2\n")).X["a"]) == [1.234, 12.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "no lines of values"),
        (lines(HEADER), "0 data rows"),
        (lines(HEADER, LINES[0]), "1 data row"),
        (TEXT[:-4], "Line 5 of the table has 2 values"),
        (lines(HEADER, LINES[0], "Köln,3", *LINES[1:]), "Line 3 of the table has 2 values"),
        (lines(HEADER, *LINES, "Köln,3,5,7"), "Line 6 of the table has 4 values"),
        (lines(HEADER, *LINES * 100, "Köln,3,5,7,9,9"), "Line 402 of the table has 6 values"),
        (lines(HEADER, *LINES, '"Köln,3,5'), "cut short"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-12], "cut short"),
        (TEXT.replace("7.0", "about 7"), "text in 1 row, first in data row 3: 'about 7'"),
        (lines(HEADER + ",n", *(line + ",0" for line in LINES)), "more than one column named 'n'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not"),
    ],
)
def test_broken_tables_are_explained(run, save, model, content, message):
    with pytest.raises(InputError, match=message):
        run(model, save(content))


def test_all_problems_come_at_once(run, save, model):
    path = save(TEXT.replace("unit_price", "unit_prize").replace(",20", ",twenty"))
    with pytest.raises(InputError) as refusal:
        run(model, path, id="cty")
    assert len(refusal.value.problems) == 3
    assert all(part in str(refusal.value) for part in ("mean 'city'", "mean 'unit_prize'", "'twenty'"))


def test_the_unpacked_size_is_capped(run, save, model, monkeypatch):
    monkeypatch.setattr("pdreport.tables.table.MAX_TABLE_BYTES", 5000)
    with pytest.raises(InputError, match="unpacks to more than"):
        run(model, save(gzip.compress(lines(HEADER, *LINES * 500).encode())))


def test_columns_with_a_role(run, save, model):
    frame = FRAME.assign(key=["007", "NA", "1.50", "9"], w=[1, 0, 2, 3], team=list("aabb"), y=[1, 2, None, 4])
    problem = run(model, save(frame), "y", id="key", weights="w", group_by="team,n")
    assert list(problem.ids) == list(frame["key"])
    assert list(problem.weights) == [1, 0, 2, 3]
    assert {name: list(cells) for name, cells in problem.group_by.items()} == frame[["team", "n"]].to_dict("list")
    np.testing.assert_array_equal(problem.truth[:, 0], frame["y"])
    assert (problem.ignored, problem.id_input) == (("key", "w", "team", "y"), None)
    assert run(model, frame, id="city").id_input == "city"
    for options, message in [
        ({"weights": "y"}, "blank, infinite or negative in 1 row"),
        ({"target": "n"}, "takes as input"),
        ({"target": "team"}, "should hold numbers"),
        ({"y": [1, 2]}, "y has 2 values"),
    ]:
        with pytest.raises(InputError, match=message):
            run(model, frame, **options)


def test_parquet(run, tmp_path, model):
    pytest.importorskip("pyarrow")
    FRAME.astype({"n": "Int64", "city": "category"}).set_index("city").to_parquet(tmp_path / "table")
    pd.testing.assert_frame_equal(run(model, tmp_path / "table").X, FRAME)


def test_excel(run, tmp_path, model):
    pytest.importorskip("openpyxl")
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["notes"]}).to_excel(book, sheet_name="about", index=False)
        FRAME.to_excel(book, sheet_name="train", index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(run(model, path).X, FRAME, check_exact=True)
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[:2].to_excel(book, sheet_name="test", index=False)
    with pytest.raises(InputError, match=r"'train', 'test'. Choose one with --sheet"):
        run(model, path)
    assert len(run(model, path, sheet="test").X) == 2
