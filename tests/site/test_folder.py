import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

import pdreport
from pdreport.site import publish
from pdreport.site.folder import replacing, write_whole
from tests.support import saved_inputs


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(out, **files):
    with replacing(out, "report") as (folder, _):
        for name, text in files.items():
            (folder / name).write_text(text)


def test_a_strangers_folder_is_refused_and_left_alone(churn_report, tmp_path):
    (tmp_path / "report.json").write_text('{"format_version": 1}')
    before = contents(tmp_path)
    with pytest.raises(pdreport.InputError, match="not a pdreport report"):
        pdreport.render(churn_report, tmp_path)
    assert contents(tmp_path) == before


def test_a_rebuild_drops_its_own_old_files_and_keeps_everyone_elses(tmp_path):
    out = tmp_path / "r"
    write(out, old="1")
    (out / ".git/refs").mkdir(parents=True)
    (out / "CNAME").write_text("mine")
    write(out, new="2")
    assert sorted(path.name for path in out.rglob("*")) == [".git", ".pdreport", "CNAME", "new", "refs"]
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), pdreport.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_build_leaves_the_previous_report_whole(churn_report, tmp_path, monkeypatch, fault, raised):
    write(tmp_path / "r", page="previous")
    before = contents(tmp_path)

    def fail(*_):
        raise fault

    monkeypatch.setattr(publish, "_figures", fail)
    with pytest.raises(raised):
        pdreport.render(churn_report, tmp_path / "r", jobs=1)
    assert contents(tmp_path) == before


def test_a_second_build_into_one_folder_is_turned_away(tmp_path):
    with replacing(tmp_path / "r", "report") as (folder, _):
        with pytest.raises(pdreport.InputError, match="Another build"):
            write(tmp_path / "r", page="second")
        (folder / "page").write_text("first")
    assert (tmp_path / "r/page").read_text() == "first"


def test_a_place_that_cannot_be_written_is_named(churn_report, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(pdreport.InputError, match="not a writable folder"):
        pdreport.render(churn_report, tmp_path / "file/r")


def test_a_comparison_never_replaces_a_report(churn_site):
    with pytest.raises(pdreport.InputError, match="must not replace"):
        pdreport.compare(churn_site, churn_site, churn_site)


@pytest.mark.parametrize(("name", "message"), [("r/rows.csv", "gets published"), ("data.csv", "an input")])
def test_exported_rows_go_neither_into_the_site_nor_over_an_input(tmp_path, name, message):
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.build(tmp_path / "model.pkl", tmp_path / "data.csv", tmp_path / "r", export_rows=tmp_path / name)


def test_a_report_survives_its_json_and_renders_the_same(churn_report, churn_site, tmp_path):
    assert pdreport.load(churn_site) == churn_report
    assert contents(pdreport.render(churn_site, tmp_path / "again").parent) == contents(churn_site)


@pytest.mark.parametrize("option", ["export_rows", "summary"])
def test_an_extra_file_replaces_only_its_own_kind(tmp_path, option):
    inputs, extra = saved_inputs(tmp_path), {option: tmp_path / "extra", "jobs": 1}
    for _ in range(2):
        pdreport.build(*inputs, tmp_path / "r", **extra)
    (tmp_path / "extra").write_text("Someone's notes")
    with pytest.raises(pdreport.InputError, match="left alone"):
        pdreport.build(*inputs, tmp_path / "r", **extra)


def test_a_copy_of_report_json_does_not_make_a_project_folder_a_report(churn_site, tmp_path):
    shutil.copy(churn_site / "report.json", tmp_path)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/map.svg").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(pdreport.InputError, match="left alone"):
        pdreport.render(tmp_path / "report.json")
    assert contents(tmp_path) == before


def test_a_report_that_lost_its_dotfiles_can_still_be_replaced(churn_site, tmp_path):
    out = shutil.copytree(churn_site, tmp_path / "r", ignore=shutil.ignore_patterns(".*"))
    (out / "figures/mine.svg").write_text("mine")
    pdreport.build(*saved_inputs(tmp_path), out, jobs=1)
    assert (out / "figures/mine.svg").is_file() and not list(out.rglob("*discount*"))


def test_the_folder_stays_the_same_folder_even_as_the_working_one(tmp_path, monkeypatch):
    out = tmp_path / "r"
    out.mkdir(mode=0o700)
    monkeypatch.chdir(out)
    before = out.stat()
    for text in ("first", "second"):
        write(Path(), page=text)
    assert (out.stat().st_ino, out.stat().st_mode, Path("page").read_text()) == (
        before.st_ino,
        before.st_mode,
        "second",
    )
    assert Path.cwd() == out and list(tmp_path.iterdir()) == [out]


def failing_at(step, monkeypatch, fail):
    """Make the nth renaming of a file fail."""
    rename, steps = Path.replace, count()
    monkeypatch.setattr(Path, "replace", lambda *paths: fail() if next(steps) == step else rename(*paths))


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("step", range(7))
def test_a_swap_that_is_stopped_at_any_step_is_taken_back(tmp_path, monkeypatch, step, killed):
    out = tmp_path / "r"
    write(out, gone="old", page="old")
    before = contents(out)

    def stop():
        if killed:
            shutil.copytree(out, tmp_path / "killed")
        raise KeyboardInterrupt

    failing_at(step, monkeypatch, stop)
    with pytest.raises(KeyboardInterrupt):
        write(out, added="new", page="new")
    if killed:
        # The copy is the folder as a kill at that moment leaves it. The next build starts by mending it.
        with pytest.raises(ZeroDivisionError), replacing(out := tmp_path / "killed", "report"):
            raise ZeroDivisionError
    assert contents(out) == before


def test_a_first_build_that_fails_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a/b", "report"):
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []


def test_neither_a_link_nor_the_manifest_leads_outside_the_folder(churn_report, tmp_path):
    out, outside = tmp_path / "r", tmp_path / "outside"
    write(outside, notes="mine")
    write(out, page="old")
    (out / ".pdreport").write_text(json.dumps({"kind": "report", "files": ["../outside/notes", "link/notes"]}))
    (out / "link").symlink_to(outside)
    before = contents(outside)
    write(out, page="new")
    (out / "figures").symlink_to(outside)
    with pytest.raises(pdreport.InputError, match="stands where its own files go"):
        pdreport.render(churn_report, out, jobs=1)
    assert contents(outside) == before


@pytest.mark.parametrize(
    ("number", "remedy"),
    [(errno.ENOSPC, "Free some space"), (errno.EACCES, "you can write to"), (errno.EIO, "try again")],
)
def test_only_a_full_disk_is_blamed_on_a_full_disk(tmp_path, number, remedy):
    with pytest.raises(pdreport.InputError, match=remedy) as raised, replacing(tmp_path / "r", "report"):
        raise OSError(number, os.strerror(number))
    assert ("space" in str(raised.value)) == (number == errno.ENOSPC) and os.strerror(number) in str(raised.value)


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "rows.csv").touch(mode=0o600)
    write_whole(tmp_path / "rows.csv", ["secret"])
    assert (tmp_path / "rows.csv").stat().st_mode & 0o777 == 0o600
