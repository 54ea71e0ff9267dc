"""Random specs, with every value held against plain pandas and scikit-learn. Each feature joins `draw_case`."""

import pytest

import evalreport
from tests.oracle.cases import draw_case
from tests.oracle.reference import reference_for


@pytest.mark.parametrize("seed", range(80))
def test_every_value_matches_the_reference(seed):
    case = draw_case(seed)
    results, reference = evalreport.evaluate(case.spec), reference_for(case)
    assert {record.metric for record in results.metrics} >= set(case.spec["metrics"])
    for record in results.metrics:
        if record.metric != "invalid_rate":
            value, rows = reference(record)
            expected = None if value is None else pytest.approx(value, rel=1e-9, abs=1e-12)
            assert (record.value, record.n) == (expected, rows), record
