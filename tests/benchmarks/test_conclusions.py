"""One seeded draw of each case of the benchmark of conclusions."""

import pytest

from tests.benchmarks import conclusions

REPEATS = ["telco 3000", "housing 1000", "rush 60", "additive 200", "few contracts", "workingday 120"]
"""Only the whole benchmark needs these further sizes of cases that are here."""


@pytest.mark.parametrize("case", [case for case in conclusions.CASES if case not in REPEATS])
def test_a_conclusion_is_drawn_where_it_is_true_and_not_where_it_is_false(case):
    found = conclusions.drawn(case, 0)
    assert found and [row["kind"] for row in found if row["drawn"] != row["true"]] == []
