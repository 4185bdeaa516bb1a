import re

import pytest

import pdreport
from pdreport.config import Config, read_config
from pdreport.site.names import BUNDLE


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "c.toml").write_text(text, encoding=encoding, newline="\r\n")
    return read_config(tmp_path / "c.toml")


def test_the_starter_file_changes_nothing_and_all_its_lines_work(tmp_path):
    text = (BUNDLE / "templates/pdreport.toml").read_text(encoding="utf-8")
    assert read(tmp_path, text) == Config()
    config = read(tmp_path, re.sub(r"(?m)^# (?=[\w-]+ = |\[)", "", text).replace('= ""', '= "x"'))
    assert config.expectations[0].tolerance == 0.01 and config.texts.labels["tenure"].unit == "months"
    assert len(config.texts.card) == 13


def test_keys_may_be_spelt_as_on_the_command_line_and_paths_follow_the_file(tmp_path):
    config = read(tmp_path, 'class = 1\nfail-on = "hidden"\nexport-rows = "a.csv"\ntitle = "모델"', "utf-8-sig")
    assert config.options == {
        "classes": ("1",),
        "fail_on": ("hidden",),
        "export_rows": tmp_path / "a.csv",
        "title": "모델",
    }


def test_every_mistake_is_told_at_once(tmp_path):
    text = 'tagret = "y"\nrows = -1\n[card]\nintended_us = "x"\nseed = 1\n[[expect]]\nfeature = "a"\nrule = "rises"'
    with pytest.raises(pdreport.InputError) as raised:
        read(tmp_path, text)
    hints = ["Did you mean 'target'", "whole number", "Did you mean 'intended_use'", "top of the file", "'never-rises'"]
    assert [hint in problem for hint, problem in zip(hints, raised.value.problems, strict=True)] == [True] * 5


def test_broken_toml_names_its_line(tmp_path):
    with pytest.raises(pdreport.InputError, match="line 2"):
        read(tmp_path, "rows = 5\ntitle = My model")
