"""One module for each section of the report, beside its template in templates/sections."""

from typing import TYPE_CHECKING, Any

from pydantic import create_model

from evalreport.results import Results
from evalreport.sections import (
    calibration,
    classes,
    clustering,
    comparison,
    decisions,
    discovery,
    examples,
    fairness,
    gains,
    payoff,
    pr,
    quantile_forecasts,
    queries,
    regression,
    roc,
    roles,
    shift,
    slices,
    trade_offs,
    trend,
    validation,
)
from evalreport.sections.text_sections import GATES, METHODS

# In the report's order.
SECTIONS = {
    section.name: section
    for section in (
        GATES,
        comparison.SECTION,
        trade_offs.SECTION,
        roles.SECTION,
        pr.SECTION,
        roc.SECTION,
        decisions.SECTION,
        payoff.SECTION,
        gains.SECTION,
        calibration.SECTION,
        classes.SECTION,
        regression.SECTION,
        quantile_forecasts.SECTION,
        clustering.SECTION,
        queries.SECTION,
        shift.SECTION,
        validation.SECTION,
        slices.SECTION,
        discovery.SECTION,
        fairness.SECTION,
        examples.SECTION,
        trend.SECTION,
        METHODS,
    )
}

if TYPE_CHECKING:

    class AllResults(Results):
        def __getattr__(self, table: str) -> Any: ...

else:
    _TABLES = {name: (list[kind], []) for section in SECTIONS.values() for name, kind in section.tables.items()}
    # The content of results.json.
    AllResults = create_model("AllResults", __base__=Results, __module__=__name__, **_TABLES)


def sections_of(results: Results) -> list[str]:
    """Those that have something to show, in the order of `report.sections` where that is given."""
    wanted = SECTIONS if results.look.sections is None else dict.fromkeys(results.look.sections)
    return [name for name in wanted if name in SECTIONS and SECTIONS[name].shown(results)]
