import json
import shutil
import tomllib
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

import pdreport
from pdreport.site.pages import report_site
from tests.support import effect_of, uniform_table

STORED = Path(__file__).parent.parent / "stored"


def regions(seed=0):
    X = uniform_table(2000, 2, seed).set_axis(["discount", "bill"], axis=1)
    return X.assign(region=np.random.default_rng(seed).choice(["east", "north", "south", "west"], 2000))


def churn(size=1.0, where=("east", "west")):
    return lambda t: (
        size * t.discount * np.where(t.region.isin(where), -1, 1) + 2 * t.bill + (t.region == "east")
    ).to_numpy()


@pytest.fixture
def signed(tmp_path):
    """Signs off every finding of one model, and analyses another under that config."""

    def signed(first, second, X, later=None):
        report, config = pdreport.analyze(first, X), tmp_path / "pdreport.toml"
        config.unlink(missing_ok=True)
        for _, effect in report.unreviewed:
            pdreport.review(report, effect.id, by="A reviewer", note="Fine.", config=config)
        assert report.unreviewed
        return pdreport.analyze(second, X if later is None else later, config=config)

    return signed


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (churn(-1), "reversed"),
        (churn(10), "larger"),
        (churn(1.7), "larger"),
        (churn(0.5), "smaller"),
        (churn(where=("east", "south")), "other rows"),
        (lambda t: churn()(t) * np.where(t.bill > 0.8, -1, 1), "other rows"),
        (churn(1.3), None),
    ],
)
@pytest.mark.filterwarnings("ignore:The sign-off")
def test_a_sign_off_covers_what_was_read_and_nothing_else(signed, later, why):
    report = signed(churn(), later, regions(), regions(1))
    effect = effect_of(report, "discount")
    assert [one.lapsed for one in report.sign_offs(report.by_name["discount"], effect)] == [why]
    assert (effect.id in [one.id for _, one in report.unreviewed]) == bool(why)
    page = report_site(report).pages["features/000-discount.md"]
    assert ("What was approved then: On average discount" in page) == bool(why)


@pytest.mark.filterwarnings("ignore:The sign-off")
@pytest.mark.parametrize("who", [lambda t: t.x1, lambda t: t.x1 + t.x2 + t.x3 + t.x4], ids=["rule", "drivers"])
@pytest.mark.parametrize(("step", "why"), [(-0.47, None), (0.5, "other shape")])
def test_the_way_between_the_ends_is_part_of_what_was_read(signed, who, step, why):
    def at(step):
        return lambda t: (np.sign(t.x0 - step) * np.sign(who(t))).to_numpy()

    X = uniform_table(2000, 5)
    report = signed(at(-0.5), at(step), X)
    assert report.texts.sign_offs[effect_of(report, "x0").id].lapsed == why
    (change,) = (
        one for one in pdreport.compare(pdreport.analyze(at(-0.5), X), report).changes if one.latest[0].name == "x0"
    )
    assert change.how == why


@pytest.mark.filterwarnings("ignore:The sign-off")
def test_levels_that_the_sentence_does_not_compare_may_not_swap(signed):
    def model(*heights):
        names = ["east", "north", "south", "west"]
        return lambda t: (np.sign(t.bill) * t.region.map(dict(zip(names, heights, strict=True)))).to_numpy()

    report = signed(model(-1, 1, 0.8, -0.8), model(-1, 1, -0.8, 0.8), regions())
    assert effect_of(report, "region").id not in report.texts.reviewed


@pytest.mark.filterwarnings("ignore:The sign-off")
@pytest.mark.parametrize(("cut", "covered"), [(0.04, True), (0.3, False)])
def test_a_cut_may_move_only_a_little(signed, cut, covered):
    def at(cut):
        return lambda t: (t.x0 * np.sign(t.x1 - cut) + t.x1).to_numpy()

    report = signed(at(0), at(cut), uniform_table(2000, 2))
    assert (effect_of(report, "x0").id in report.texts.reviewed) == covered


@pytest.mark.filterwarnings("ignore:The sign-off")
@pytest.mark.parametrize(
    ("signs", "covered"),
    [
        ([1, 1, 1, 1.2], True),
        ([-1, -1, -1, -1], False),
        ([1, 1, -1, -1], False),
        ([1, 1, 1, -1], False),
        ([1, 1, 1, 0], False),
    ],
)
def test_a_finding_without_a_rule_is_held_to_its_drivers(signed, signs, covered):
    def blend(signs):
        return lambda t: (t.x0 * (t.iloc[:, 1:] @ np.array(signs))).to_numpy()

    report = signed(blend([1, 1, 1, 1]), blend(signs), uniform_table(2000, 5), uniform_table(2000, 5, 1))
    assert (effect_of(report, "x0").id in report.texts.reviewed) == covered


@pytest.mark.filterwarnings("ignore:The sign-off")
def test_a_driver_that_fades_ends_a_sign_off_though_no_group_names_it(signed):
    def blend(last):
        return lambda t: (t.x0 * (1.25 * t.x1 + 1.25 * t.x2 + last * t.x3)).to_numpy()

    report = signed(blend(1), blend(0), uniform_table(2000, 4))
    assert [one.lapsed for one in report.sign_offs(report.by_name["x0"], effect_of(report, "x0"))] == ["driver"]


@pytest.mark.parametrize(
    "learner", [RandomForestRegressor(30, max_features=2), HistGradientBoostingRegressor(max_features=0.7)]
)
def test_a_retrain_with_another_seed_keeps_it_and_compares_as_unchanged(signed, learner):
    X = uniform_table(3000, 5)
    y = 2 * X.x0 * np.sign(X.x1) + X.x1 + X.x2 * (1 + (X.x3 > 0) / 3) + np.random.default_rng(1).normal(0, 0.5, 3000)
    first, second = (clone(learner).set_params(random_state=seed).fit(X, y) for seed in (0, 1))
    later = signed(first, second, uniform_table(2000, 5, 9))
    comparison = pdreport.compare(pdreport.analyze(first, uniform_table(2000, 5, 9)), later)
    assert not later.unreviewed and {change.status for change in comparison.changes} == {"same"}


@pytest.mark.parametrize(
    "start", ["", '# Ours\ntitle = "T" # kept\n[reviewed]\n# old\n{id} = "bare"\n[card]\nversion = 1.10\n']
)
def test_review_records_who_when_and_what_and_keeps_comments(tmp_path, start):
    report, config = pdreport.analyze(churn(), regions()), tmp_path / "c.toml"
    finding, note = effect_of(report, "discount").id, "He said \"yes\"\n[card]\\ ''' 확인"
    if start:
        config.write_text(start.format(id=finding))
    for _ in range(2):
        pdreport.review(report, finding, by="A reviewer", note=note, config=config)
    text = config.read_text(encoding="utf-8")
    *_, entry = tomllib.loads(text)["reviewed"].values()
    assert (entry["by"], entry["date"], entry["note"]) == ("A reviewer", date.today(), note)
    assert any("region is east or west" in line and "gives −" in line for line in entry["approved"])
    assert all(part in text for part in ("# Ours", "# kept", "# old", "1.10")) or not start
    later = pdreport.analyze(churn(), regions(), config=config)
    assert later.texts.reviewed[finding] == note and later.texts.card == ({"version": "1.10"} if start else {})


def test_a_wrong_id_is_refused_and_no_unrelated_one_is_suggested(tmp_path):
    report, config = pdreport.analyze(churn(), regions()), tmp_path / "c.toml"
    with pytest.raises(pdreport.InputError, match="has no finding"):
        pdreport.review(report, "hidden-bill-123456", by="A reviewer", note="x", config=config)
    assert not config.exists()
    config.write_text(f'[reviewed]\n{effect_of(report, "discount").id.replace("discount", "discounts")} = "x"')
    with pytest.warns(UserWarning, match="not a finding of this report.$"):
        pdreport.analyze(churn(), regions(), config=config)


def test_a_bare_note_shows_but_approves_only_the_stored_report_that_holds_it(tmp_path):
    report, config = pdreport.analyze(churn(), regions()), tmp_path / "c.toml"
    finding = effect_of(report, "discount").id
    config.write_text(f'[reviewed]\n{finding} = "An old note."')
    with pytest.warns(UserWarning, match="bare note"):
        later = pdreport.analyze(churn(), regions(), config=config)
    assert finding in [e.id for _, e in later.unreviewed] and "An old note." in report_site(later).pages["index.md"]
    stored = json.loads((STORED / "report-v1.json").read_bytes())["texts"]["reviewed"]
    with pytest.warns(UserWarning, match="broken expectation"):
        page = pdreport.render(STORED / "report-v1.json", tmp_path / "r", config=STORED / "pdreport-v1.toml", jobs=1)
    assert stored and pdreport.load(page.parent).texts.reviewed == stored


@pytest.mark.parametrize("name", ["days_since_last_letter", "days_since_last_email", "customer_id"])
def test_a_name_never_keeps_a_feature_from_the_gate(name):
    X = uniform_table(1000, 1).assign(**{name: np.random.default_rng(1).integers(0, 400, 1000)})
    with pytest.warns(UserWarning, match="--fail-on tripped: hidden"):
        report = pdreport.analyze(lambda t: ((t[name] - 200) * np.sign(t.x0)).to_numpy(), X, fail_on="hidden")
    assert effect_of(report, name).verdict == "hidden"


def test_no_gate_passes_on_what_it_did_not_look_at(command, save):
    X = uniform_table(300, 2)
    model, data = save(RandomForestRegressor(3, max_depth=2).fit(X, X.x0)), save(X)
    command("build", model, data, "-o", "whole", "--fail-on", "hidden")
    done = command("build", model, data, "--features", "x0", "--fail-on", "hidden", status=1)
    assert "x1 can move predictions and was not analysed" in done.stderr
    assert "not analysed" in command("compare", "whole", "report", "--fail-on", "hidden", status=1).stderr


def test_render_follows_the_configs_folder_and_says_what_it_cannot_do(command, save, tmp_path):
    report = pdreport.analyze(churn(), regions())
    pdreport.render(report, tmp_path / "site", jobs=1)
    shutil.copytree(tmp_path / "site", tmp_path / "report")
    save(
        'out = "site"\ntitle = "New"\nheld_out = true\ngroup_by = ["region"]\n[columns.region]\nlevels = {eats = "E"}',
        "pdreport.toml",
    )
    said = command("render").stderr
    assert "sets group_by and held_out" in said and "'eats'" in said and "Did you mean 'east'" in said
    assert [pdreport.load(tmp_path / name).texts.title for name in ("site", "report")] == ["New", None]


def test_an_expectation_is_tried_over_the_whole_range_and_says_where_it_breaks(save, tmp_path):
    X = uniform_table(3000, 1).assign(debt=np.random.default_rng(0).lognormal(9, 1, 3000).round())
    cut = X.debt.quantile(0.995)

    def model(t):
        return np.where(t.debt > cut, 3, 60 * np.minimum(t.debt / 40_000, 1))

    config = save('[[expect]]\nfeature = "debt"\nrule = "never-falls"\nallow = 0.02', "c.toml")
    report = pdreport.build(model, X, tmp_path / "r", config=config, export_rows=tmp_path / "rows.csv", jobs=1)
    (check,) = report.checks
    assert (check.share, check.worst) == (1, 57) and check.stretch == pytest.approx([cut, cut], rel=0.15)
    assert [check.tried[0], check.tried[-1]] == pytest.approx([X.debt.min(), X.debt.max()], rel=0.03)
    rows = pd.read_csv(tmp_path / "rows.csv").query("finding == 'breaks never-falls'")
    assert (rows["from"] <= cut).all() and (rows.to > cut).all() and len(rows) == 3000
    for name in ("index.html", "expectations.html", "card.html", "features/001-debt.html", "document.html"):
        assert "up to 2% may" in (tmp_path / "r" / name).read_text(encoding="utf-8")
    assert "</strong> The prediction never falls" in (tmp_path / "r/index.html").read_text(encoding="utf-8")
    assert (tmp_path / "r/figures/expectation-0.svg").is_file()


def test_an_expectation_is_said_to_break_where_it_does_though_rows_break_it_in_several_places(tmp_path):
    config = tmp_path / "pdreport.toml"
    config.write_text('[[expect]]\nfeature = "x0"\nrule = "never-falls"\n')

    def model(t):
        return (-(t.x0 > np.select([t.x1 < -0.1, t.x1 > 0.3], [-0.6, 0.6], 0)).to_numpy(float)) * (1 + (t.x1 > 0.3))

    (check,) = pdreport.analyze(model, uniform_table(1000, 2), config=config).checks
    start, end = np.interp([0.55, 0.65], check.tried, check.curve)
    assert check.stretch == pytest.approx([0.6, 0.6], abs=0.03) and start - end == pytest.approx(2)


def test_a_claim_about_a_column_that_is_gone_lapses_and_says_so(signed):
    with pytest.warns(UserWarning, match="is gone, so it cannot be tested"):
        report = signed(churn(), lambda t: (t.discount * np.sign(t.bill)).to_numpy(), regions(), regions().iloc[:, :2])
    assert not report.texts.reviewed and "is gone" in report_site(report).pages["index.md"]


def test_render_does_not_pass_a_claim_that_no_build_has_tested(tmp_path):
    first, second = (pdreport.analyze(churn(size), regions(), grid=4) for size in (1, 1.1))
    pdreport.review(first, effect_of(first, "discount").id, by="A reviewer", note="Fine.", config=tmp_path / "c.toml")
    with pytest.warns(UserWarning, match="has not been tested on this model. Use `pdreport build`"):
        page = pdreport.render(second, tmp_path / "r", config=tmp_path / "c.toml", jobs=1)
    assert not pdreport.load(page.parent).texts.reviewed
