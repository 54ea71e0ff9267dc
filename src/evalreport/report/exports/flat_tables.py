"""The tables of results.json as rows of plain cells."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

from evalreport.results import Results, tables_of

Row = dict[str, Any]

# Of no use but for drawing, or not part of results.json.
_LEFT_OUT = {"decision_curves", "distributions", "reliability", "residuals", "score_distributions", "wrong_rows"}
_FIRST = ("metrics", "comparisons", "gates")


def flat_tables(results: Results) -> Iterator[tuple[str, list[Row]]]:
    """Those that have rows, by name."""
    for name in dict.fromkeys([*_FIRST, *tables_of(type(results)).values()]):
        records = [record.model_dump() for record in getattr(results, name)] if name not in _LEFT_OUT else []
        entries = _ENTRIES.get(name, _side_by_side)
        if rows := [_cells(record) | entry for record in records for entry in list(entries(record, results)) or [{}]]:
            yield name, rows
    yield "inputs", [file.model_dump() for file in results.provenance.inputs]


def _cells(record: Row) -> Row:
    """The fields that fit in a cell each."""
    cells = {}
    for key, value in record.items():
        if key == "slice" and value:
            cells[key] = ", ".join(f"{column}={label}" for column, label in value.items())
        elif key in ("cells", "mean_ranks", "selection_rates", "rows") and isinstance(value, dict):
            cells |= {f"{key}.{name}": each for name, each in value.items() if not isinstance(each, dict | list)}
        elif isinstance(value, list) and value and isinstance(value[0], str):
            cells[key] = ", ".join(value)
        elif not isinstance(value, dict | list | tuple) and (value is not None or key not in _NESTED):
            cells[key] = value
    return cells


_NESTED = {"roc_band", "pr_band", "stops", "counts", "invalid", "contingency", "projection"}


def _side_by_side(record: Row, results: Results) -> Iterator[Row]:
    """A row for each place in the record's lists of numbers, such as its bins."""
    lists = {
        key: value
        for key, value in record.items()
        if isinstance(value, list) and value and isinstance(value[0], int | float | None)
    }
    return (dict(zip(lists, entry, strict=True)) for entry in zip_longest(*lists.values()))


def _deciles(record: Row, results: Results) -> Iterator[Row]:
    stops = record["stops"]
    for threshold, tp, fp in zip(stops["thresholds"], stops["tp"], stops["fp"], strict=True):
        yield {"threshold": threshold, "tp": tp, "fp": fp, "fn": stops["positives"] - tp, "tn": stops["negatives"] - fp}


def _matrix(record: Row, results: Results) -> Iterator[Row]:
    if record["counts"] is None:
        yield from record["commonest"]
        return
    classes = next(data.classes for data in results.datasets if data.name == record["dataset"])
    for place, (actual, counts) in enumerate(zip(classes, record["counts"], strict=True)):
        invalid = [(None, record["invalid"][place])] if record["invalid"] else []
        for predicted, count in [*zip(classes, counts, strict=True), *invalid]:
            yield {"actual": actual, "predicted": predicted, "count": count}


def _clusters(record: Row, results: Results) -> Iterator[Row]:
    table = record["contingency"] or {"classes": [], "clusters": [], "counts": []}
    for cluster in record["clusters"]:
        place = table["clusters"].index(cluster["name"]) if cluster["name"] in table["clusters"] else None
        classes = zip(table["classes"], table["counts"], strict=True) if place is not None else ()
        yield {"cluster": cluster["name"], "size": cluster["size"]} | {f"class.{c}": row[place] for c, row in classes}


# The rows that one record gives, where that is not one for each place in its lists.
_ENTRIES: dict[str, Callable[[Row, Results], Iterator[Row]]] = {
    "clusterings": _clusters,
    "datasets": lambda record, _: iter(()),
    "deciles": _deciles,
    "matrices": _matrix,
    "trends": lambda record, _: iter(record["points"]),
}
