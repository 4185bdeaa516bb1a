"""The manual's examples, run as written."""

import re
import shlex

import pytest
import yaml
from typer.main import get_command

import pdreport
from pdreport import cli
from pdreport.config import read_config
from pdreport.site import publish
from pdreport.site.names import BUNDLE
from tests.support import saved_inputs, second_try


def page(name):
    return (BUNDLE / "site_src" / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"```(\w+)\n(.*?)```", page(name), re.DOTALL)


def follow(name, command, folder):
    for language, code in blocks(name):
        if language == "python":
            exec(code, {})
        elif language == "toml":
            (folder / "pdreport.toml").write_text(code, encoding="utf-8")
        else:
            for line in code.splitlines():
                # A slow machine may print the stages.
                assert re.sub(r"\[ *\d+ s\].*\n", "", command(*shlex.split(line)[1:]).stderr) == ""


def test_the_tutorial_on_groups_finds_its_planted_proxy(command, tmp_path):
    follow("groups.md", command, tmp_path)
    report = pdreport.load(tmp_path / "report")
    (gap,) = report.gaps
    assert [proxy.feature for proxy in gap.proxies] == ["role"]
    assert gap.carriers[0].feature == "role" and gap.carriers[0].share > 0.9
    command("build", "model.pkl", "staff.csv", "--fail-on", "expectations", status=1)
    assert pdreport.load(tmp_path / "report").checks[0].value == pytest.approx(0.45, abs=0.1)


def test_the_tutorial_runs_from_top_to_bottom(command, tmp_path):
    follow("tutorial.md", command, tmp_path)
    assert "heat draws riders" in (tmp_path / "report-2/model-card/README.md").read_text(encoding="utf-8")
    assert (tmp_path / "temperature.png").is_file() and (tmp_path / "changes/index.html").is_file()


def test_every_recipe_for_a_saved_model_gives_a_report_in_the_raw_tables_units(tmp_path, monkeypatch):
    """From the bare command, which names only the target, it does so by the second try."""
    pytest.importorskip("statsmodels")
    monkeypatch.chdir(tmp_path)
    script, reports = {}, []
    monkeypatch.setattr(publish, "publish_report", lambda report, *_: reports.append(report))
    for language, file, code in re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', page("saved.md"), re.DOTALL):
        if file:
            (tmp_path / file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, script)
        for bare in (False, True) if language != "python" and not file else ():
            line = re.sub(r":model| --(?!target )\S+( [^-\s]\S*| -\d+)?", "", code) if bare else code
            assert second_try(f"{line.removeprefix('pdreport')} --features area --grid 5 --jobs 1") <= 1 + bare, code
            report = reports.pop()
            area = report.by_name["area"]
            low, high = area.line[0], area.line[3]
            assert 30 <= area.grid[low] < 40 and area.lead.pd[high] > 1.5 * area.lead.pd[low], code
            assert not report.evaluation or not report.evaluation.worse_than_constant
            assert "--target price" not in code or report.outputs[0].mean == pytest.approx(
                script["price"].mean(), rel=0.02
            )


@pytest.mark.parametrize("code", [code for language, code in blocks("configuration.md") if language == "toml"])
def test_each_config_example_is_read(code, tmp_path):
    (tmp_path / "c.toml").write_text(code, encoding="utf-8")
    config = read_config(tmp_path / "c.toml")
    assert config.options or config.expectations or config.texts.card or config.texts.labels or config.families


def test_the_workflows_commands_make_what_they_upload(command, tmp_path):
    saved_inputs(tmp_path, hidden=False)[1].rename(tmp_path / "test.csv")
    workflows = [yaml.safe_load(code) for language, code in blocks("publishing.md") if language == "yaml"]
    for step in (step for workflow in workflows for job in workflow["jobs"].values() for step in job["steps"]):
        if step.get("run", "").startswith("pdreport"):
            command(*shlex.split(step["run"].replace("approved/", "report/"))[1:])
        elif "path" in step.get("with", {}):
            assert (tmp_path / step["with"]["path"] / "index.html").is_file()
    assert "No hidden effect" in (tmp_path / "summary.md").read_text(encoding="utf-8")


def test_the_reference_names_every_command_and_option():
    for name, command in get_command(cli.app).commands.items():
        flags = [option.opts[-1] for option in command.params if option.opts[0].startswith("-")]
        assert not [word for word in (f"pdreport {name}", *flags) if word not in page("reference.md")]
