import gzip
import hashlib
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from pdreport.errors import InputError


@pytest.mark.parametrize("kind", ["pickle", "protocol 0", "gzip", "zlib", "xz", "cloudpickle"])
def test_each_format_loads(run, tmp_path, numbers, kind):
    X, y = numbers
    model, path = Ridge().fit(X, y), tmp_path / "model.bin"
    if kind in ("zlib", "xz"):
        joblib.dump(model, path, compress=(kind, 3))
    elif kind == "cloudpickle":
        path.write_bytes(pytest.importorskip("cloudpickle").dumps(lambda rows: model.predict(rows)))
    else:
        content = pickle.dumps(model, 0 if kind == "protocol 0" else None)
        path.write_bytes(gzip.compress(content) if kind == "gzip" else content)
    problem = run(str(path), X)
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(X))
    assert problem.model_origin.file == "model.bin"
    assert problem.model_origin.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert problem.notes == ()


def test_skops_loads_only_trusted_types(run, tmp_path, numbers):
    skops = pytest.importorskip("skops.io")
    X, y = numbers
    model, path = DecisionTreeRegressor().fit(X, y), tmp_path / "model.skops"
    model.marker_ = pickle.PickleError
    skops.dump(model, path)
    with pytest.raises(InputError, match=r"add --trust \S*PickleError") as refusal:
        run(path, X)
    problem = run(path, X, trust=str(refusal.value).split("--trust ")[1])
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(X))


SCRIPT = """
class Doubler:
    def predict(self, rows):
        return 2 * rows["count"]

if __name__ == "__main__":
    import pickle, own_model_code
    open("main.pkl", "wb").write(pickle.dumps(Doubler()))
    open("module.pkl", "wb").write(pickle.dumps(own_model_code.Doubler()))
"""


@pytest.mark.parametrize(("file", "missing"), [("main.pkl", "'Doubler'"), ("module.pkl", "'own_model_code'")])
def test_own_code_is_named_and_can_be_imported(run, save, tmp_path, numbers, file, missing):
    script = save(SCRIPT, "own_model_code.py")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    X = numbers[0]
    with pytest.raises(InputError, match=f"{missing}.*--import"):
        run(tmp_path / file, X)
    path = sys.path.copy()
    predictor = run(tmp_path / file, X, imports=script).predictor
    assert sys.path == path and "own_model_code" not in sys.modules
    np.testing.assert_array_equal(predictor(X)[:, 0], 2 * X["count"])
    assert not hasattr(sys.modules["__main__"], "Doubler")


def saved_by(version, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", version)
        return pickle.dumps(model)


def test_a_version_that_may_predict_wrongly_is_refused(run, save, monkeypatch, numbers):
    model = Ridge().fit(*numbers)
    for version in ("1.3.2", "9.1.0"):
        path = save(gzip.compress(saved_by(version, model, monkeypatch)), "model.pkl")
        with pytest.raises(InputError, match=f"pip install scikit-learn=={version}"):
            run(path, numbers[0])


@pytest.mark.skipif(sklearn.__version__.startswith("1.5."), reason="needs a release after 1.5")
def test_an_earlier_version_is_noted_and_named_when_it_fails(run, save, monkeypatch, numbers):
    X, y = numbers
    model = Ridge().fit(X, y)
    whole = saved_by("1.5.2", model, monkeypatch)
    assert "saved with scikit-learn 1.5.2" in run(save(whole, "model.pkl"), X).notes[0]
    del model.coef_
    boosted = AdaBoostClassifier(n_estimators=2).fit(X, y > 24)
    boosted.algorithm = "SAMME.R"
    others = [saved_by("1.5.2", one, monkeypatch) for one in (model, boosted)]
    for broken in (whole.replace(b"_ridge", b"_ridgx"), *others):
        with pytest.raises(InputError, match=r"pip install scikit-learn==1\.5\.2"):
            run(save(broken, "broken.pkl"), X)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "is empty"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: gzip.compress(content)[:60], "cut short"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda content: b"cost,age\n1,2\n", "looks like a table"),
    ],
)
def test_spoiled_files_are_explained(run, save, numbers, spoil, message):
    with pytest.raises(InputError, match=message):
        run(save(spoil(pickle.dumps(Ridge().fit(*numbers))), "model.pkl"), numbers[0])


def test_both_files_are_reported_at_once(run, save, tmp_path, numbers):
    model, data = save(Ridge().fit(*numbers), "model.pkl"), save(numbers[0], "data.csv")
    with pytest.raises(InputError, match=r"(?s)2 problems.*looks like a table.*is a pickle or a model"):
        run(data, model)
    with pytest.raises(InputError, match=r"(?s)Did you mean 'model.pkl'.*is a folder"):
        run(tmp_path / "modl.pkl", tmp_path)


def test_no_optional_library_is_imported_for_a_plain_model(save, numbers):
    code = (
        "import sys; from pdreport.models.binding.binding import bind_problem; from pdreport.options import Options\n"
        "bind_problem(*sys.argv[1:], None, Options())\n"
        "print({'lightgbm', 'xgboost', 'catboost', 'skops', 'statsmodels', 'openpyxl',"
        " 'sklearn.ensemble'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, save(Ridge().fit(*numbers)), save(numbers[0])]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "set()"
