"""What the report's templates can see and call. All of it is plain data, since a team's templates see it too."""

from statistics import stdev

from jinja2 import Environment

from evalreport.report import styles, tables
from evalreport.report.figures import curves, text
from evalreport.report.figures.gallery import Gallery
from evalreport.report.review import Review
from evalreport.report.verdict import clear_winner, hesitation


def equip(templates: Environment, review: Review) -> None:
    results = review.results
    templates.globals.update(
        results=results,
        look=results.look,
        review=review,
        draw=Gallery(),
        colours=styles.PAGE_COLOURS,
        fonts=styles.FONTS,
        palette=styles.STYLES,
        threshold_styles={"Precision": styles.PRECISION, "recall": styles.RECALL, "F1": styles.F1},
        most_bands=curves.MOST_BANDS,
        clear_winner=clear_winner,
        changes_since_last_run=tables.changes_since_last_run,
        class_styles=tables.class_styles,
        classes_in_order=tables.classes_in_order,
        gate_limits=tables.gate_limits,
        metric_columns=tables.metric_columns,
        records_in=tables.records_in,
        scale_around_zero=tables.scale_around_zero,
        scale_of=tables.scale_of,
        slices_worst_first=tables.slices_worst_first,
        with_invalid=tables.with_invalid,
    )
    templates.filters.update(
        label=review.label,
        style=review.style,
        styles=lambda exhibits: [review.style(each.model) for each in exhibits],
        shortened=text.shortened,
        extent=lambda ends: ends[1] - ends[0],
        deviation=lambda values: stdev(values) if len(values) > 1 else None,
    )
    templates.tests.update(
        wanting=lambda record: record.value is None or record.low is None,
        crowded=curves.crowded,
        hesitant=lambda pair: hesitation(pair, results.validation.confidence) is not None,
    )
