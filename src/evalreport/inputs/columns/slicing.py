"""The slice that each line is in."""

import unicodedata
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from evalreport.errors import Refusal
from evalreport.inputs.columns.numbers import in_precision_of, read_numbers
from evalreport.inputs.columns.text import Crossing, Labels, cross, read_labels
from evalreport.inputs.findings import SHOWN, Findings, listed, quoted
from evalreport.inputs.table import Table
from evalreport.label_matching import BLANK, meaning, natural_key, naturally
from evalreport.messages import phrase
from evalreport.sample import Slicing
from evalreport.spec.model import SliceBy, Spec

MOST_VALUES = 500


def read_slices(table: Table, by: SliceBy, findings: Findings) -> Crossing:
    if by.edges:
        values, _ = read_numbers(table, by.columns[0], findings)
        bands = np.searchsorted(
            [in_precision_of(table, by.columns[0], edge) for edge in by.edges], values, side="right"
        )
        return cross([Labels(np.where(np.isnan(values), len(by.edges) + 1, bands), band_names(by))])
    columns = [read_labels(table, name) for name in by.columns]
    return cross([Labels(labels.codes, tuple(value or BLANK for value in labels.values)) for labels in columns])


def decide_slicing(spec: Spec, index: int, values: Collection[tuple[str, ...]], findings: Findings) -> Slicing:
    by = spec.slices[index]
    if len(values) > MOST_VALUES:
        message = f"Slicing by {listed(by.columns)} gives {len(values):,} slices, and the limit is {MOST_VALUES}."
        remedy = "Cut numbers into bands with {column: NAME, edges: [...]}, or slice by a coarser column."
        raise Refusal(spec.origin.problem(("slices", index), message, remedy))
    if by.edges:
        return Slicing(by.columns, tuple((band,) for band in band_names(by) if (band,) in values))
    for at, column in enumerate(by.columns):
        _mention_lookalikes(column, {value[at] for value in values}, findings)
    return Slicing(by.columns, tuple(sorted(values, key=lambda row: [(v == BLANK, natural_key(v)) for v in row])))


def band_names(by: SliceBy) -> tuple[str, ...]:
    edges = [str(float(edge)).removesuffix(".0") for edge in by.edges]
    return f"< {edges[0]}", *(f"[{low}, {high})" for low, high in pairwise(edges)), f">= {edges[-1]}", BLANK


def _mention_lookalikes(column: str, values: set[str], findings: Findings) -> None:
    alike: dict[object, list[str]] = {}
    for value in naturally(values):
        alike.setdefault(meaning(unicodedata.normalize("NFKC", value)), []).append(value)
    for same in [same for same in alike.values() if len(same) > 1][:SHOWN]:
        message = phrase(
            "In column {column}, {values} differ only in case, width or spelling. They were kept as separate slices.",
            column=quoted(column),
            values=listed(same),
        )
        findings.notice("similar_slices", message)
