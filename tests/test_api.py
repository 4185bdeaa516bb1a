"""The Python API: its keywords, and what it leaves behind."""

import inspect
import logging
import operator
import os
import pydoc
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import matplotlib
import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_info

import pdreport
from pdreport.options import Options
from tests.support import churn_model, churn_table, plain_loop, uniform_table


def test_ice_samples_the_rows_that_a_report_would():
    X = churn_table(300).drop(columns="spend")
    curves = pdreport.ice(churn_model, X, rows=10, seed=3)["discount"]
    assert curves.rows.tolist() == pdreport.analyze(churn_model, X, rows=10, seed=3).rows
    np.testing.assert_allclose(curves.ice[0], plain_loop(churn_model, X.iloc[curves.rows], "discount", curves.grid))
    assert pdreport.ice(churn_model, churn_table(2100), target="spend")["plan"].rows.tolist() == list(range(2100))


def test_analyze_writes_its_summary_and_tells_of_a_tripped_gate(tmp_path):
    with pytest.warns(UserWarning, match="tripped.*hidden-discount"):
        pdreport.analyze(churn_model, churn_table(), target="spend", summary=tmp_path / "pr.md", fail_on="hidden")
    assert "hidden effect: discount" in (tmp_path / "pr.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("function", "keyword"), [(pdreport.ice, "pairs"), (pdreport.analyze, "source"), (pdreport.render, "rows")]
)
def test_an_option_that_would_do_nothing_is_refused(function, keyword):
    with pytest.raises(pdreport.InputError, match=f"has no option '{keyword}'"):
        function(churn_model, churn_table(20), **{keyword: "x"})


@pytest.mark.parametrize("function", [pdreport.ice, pdreport.analyze, pdreport.build, pdreport.render])
def test_help_shows_and_explains_every_keyword(function):
    parameters, shown = inspect.signature(function).parameters, pydoc.render_doc(function)
    assert not [one for one in parameters.values() if one.kind == one.VAR_KEYWORD]
    assert not [
        name
        for name in parameters
        if name != "report" and f"{name}: " not in function.__doc__ and f"`{name}`" not in shown
    ]


def test_every_option_is_a_keyword_of_build():
    assert set(Options.model_fields) <= set(inspect.signature(pdreport.build).parameters)


def test_the_result_types_are_exported(churn_report):
    assert isinstance(pdreport.ice(churn_model, churn_table(20), target="spend")["plan"], pdreport.Curves)
    assert isinstance(pdreport.compare(churn_report, churn_report), pdreport.Comparison)
    assert isinstance(churn_report.features[0].lead, pdreport.Effect)
    assert set(pdreport.__all__) <= set(dir(pdreport)) and all(getattr(pdreport, name) for name in pdreport.__all__)


def test_verbose_says_why_a_shortcut_was_not_taken_and_only_then(capsys):
    for verbose in (True, False):
        pdreport.ice(churn_model, churn_table(), target="spend", verbose=verbose)
        assert ("not a class of a known library" in capsys.readouterr().err) == verbose


def test_calls_from_many_threads_leave_the_process_as_it_was(churn_report, tmp_path):
    X = uniform_table(300)
    model = RandomForestRegressor(20, random_state=0).fit(X, X.x0)
    calls = [
        *[partial(pdreport.ice, model, X)] * 3,
        partial(pdreport.analyze, model, X, verbose=True),
        *[partial(pdreport.plot, churn_report, "plan")] * 2,
    ]
    pdreport.build(model, X, tmp_path / "r", jobs=1)

    def state():
        logger = logging.getLogger("pdreport")
        settings = (dict(matplotlib.rcParams.copy()), np.geterr(), threadpool_info(), dict(os.environ), list(sys.path))
        return list(warnings.filters), warnings.showwarning, logger.level, list(logger.handlers), *settings

    before = state()
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(operator.call, [*calls * 4, partial(pdreport.render, churn_report, tmp_path / "r", jobs=1)]))
    assert state() == before


def test_the_models_warnings_are_hidden_and_the_callers_are_not():
    def model(t):
        warnings.warn("the model's", stacklevel=1)
        with ThreadPoolExecutor(1) as callers_thread:
            callers_thread.submit(warnings.warn, "the caller's").result()
        return t.x0.to_numpy()

    with pytest.warns(UserWarning) as shown:
        pdreport.analyze(model, uniform_table(50))
    assert {str(warning.message) for warning in shown} == {"the caller's"}
