import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import pdreport
from pdreport.site.names import BUNDLE
from tests.support import plain_loop, uniform_table

X = uniform_table(300, 3)


def model(t):
    return (t.x0 * t.x1 + t.x2**2).to_numpy()


@pytest.fixture(scope="module")
def report():
    return pdreport.analyze(model, X.assign(side=np.where(X.x1 > 0, "up", "down")))


def thin_lines(ax, points):
    heights = np.concatenate([line.get_ydata() for line in ax.lines if (line.get_gid() or "").startswith("ice")])
    return heights[np.isfinite(heights)].reshape(-1, points)


def test_the_example_notebook_shows_each_figure_once_in_a_fresh_kernel():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(BUNDLE / "site_src/notebook.ipynb", 4)
    nbclient.execute(notebook)
    for cell in notebook.cells:
        if "pdreport.plot" in cell.source:
            assert [("image/png" in output.get("data", {})) for output in cell.outputs] == [True], cell.source


def test_lines_are_so_many_real_rows_own_curves(report):
    grid = report.by_name["x0"].grid
    drawn = thin_lines(pdreport.plot(report, 0, "individual", lines=120).axes[0], len(grid))
    distance = np.abs(drawn[:, None] - plain_loop(model, X, "x0", grid)).max(axis=2).min(axis=1)
    assert len(drawn) == 120 and distance.max() < 1e-9


@pytest.mark.parametrize("by", ["side", np.where(X.x1 > 0, "up", "down")])
def test_colours_follow_a_column_and_have_a_key(report, by):
    (ax,) = pdreport.plot(report, "x0", color_by=by).axes
    (second,) = (line for line in ax.lines if line.get_label() == "2")
    np.testing.assert_allclose(
        second.get_ydata(), plain_loop(model, X[X.x1 > 0], "x0", second.get_xdata()).mean(axis=0), atol=1e-9
    )
    assert {"1: down", "2: up"} <= {text.get_text() for text in ax.texts}


def test_given_axes_keep_their_place_and_a_list_shares_one_scale(report):
    figure = Figure((9, 3))
    axes = figure.subplots(1, 3)
    before = [ax.get_position().bounds for ax in axes[:2]]
    assert pdreport.plot(report, ["x0", 2, ("x0", "x2")], ax=axes) is figure
    assert [ax.get_position().bounds for ax in axes[:2]] == before and figure.get_size_inches().tolist() == [9, 3]
    assert axes[0].get_ylim() == axes[1].get_ylim() and axes[0].get_legend() and axes[2].collections


def test_a_copy_of_a_report_holds_no_model_and_says_what_needs_one(report):
    copy = pickle.loads(pickle.dumps(report))
    assert copy == report and len(thin_lines(pdreport.plot(copy, "x2", lines=7).axes[0], 40)) == 7
    with pytest.raises(pdreport.InputError, match="needs the model"):
        pdreport.plot(copy, ("x0", "x2"))


def test_panels_have_room_for_their_labels_and_keys():
    plans = [f"Residential fibre with television, plan number {number}" for number in range(14)]
    X = uniform_table(1400, 2).assign(plan=np.resize(plans, 1400))
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.plan.isin(plans[::2]), 1, -1) + t.x1).to_numpy(), X)
    figure = pdreport.plot(report, ["x0", "plan", "x1", ("x0", "plan")], "centered")
    figure.draw_without_rendering()
    for ax in figure.axes:
        texts = [*ax.get_yticklabels(), ax.xaxis.label, *filter(None, [ax.get_legend()])]
        boxes = [text.get_window_extent() for text in texts]
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
