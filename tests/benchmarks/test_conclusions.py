"""One seeded draw of each case of the benchmark of conclusions."""

import pytest

from tests.benchmarks import conclusions


@pytest.mark.parametrize("case", conclusions.CASES)
def test_a_conclusion_is_drawn_where_it_is_true_and_not_where_it_is_false(case):
    found = conclusions.drawn(case, 0)
    assert found and [row["kind"] for row in found if row["drawn"] != row["true"]] == []
