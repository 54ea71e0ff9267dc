"""A folder of past runs: one subfolder each, which appears whole and is never rewritten."""

import shutil
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from evalreport.errors import Refusal
from evalreport.files import holding, staged
from evalreport.label_matching import meaning
from evalreport.messages import phrase
from evalreport.results import (
    FORMAT,
    DatasetSummary,
    Definition,
    GateRecord,
    Notice,
    Record,
    Results,
    RunConditions,
    Slice,
)
from evalreport.stored import NewerFormat, read_results, read_versioned

_RESULTS, _SUMMARY = "results.json", "summary.json"
_UNFINISHED = ".unfinished-"

# Dataset, model, metric, class, and the slice's (column, value) pairs.
Key = tuple[str, str, str, str | None, tuple[tuple[str, str], ...] | None]
# The value and the two ends of its interval.
Figures = tuple[float | None, float | None, float | None]


def key_of(dataset: str, model: str, metric: str, class_: str | None = None, slice_: Slice | None = None) -> Key:
    return dataset, model, metric, class_, tuple(sorted(slice_.items())) if slice_ else None


def gate_key(gate: GateRecord) -> Key:
    """A gap's columns stand where a slice would."""
    return key_of(gate.dataset, gate.model, gate.metric, gate.class_, gate.slice or dict.fromkeys(gate.by or (), ""))


def loose_slice(values: Slice | Iterable[tuple[str, str]]) -> frozenset[tuple[str, object]]:
    """A slice whatever its spelling: one blank turns a night's `2` into `2.0`."""
    return frozenset((column, meaning(value)) for column, value in dict(values).items())


def _loose(key: Key) -> tuple[object, ...]:
    return *key[:3], key[3] and meaning(key[3]), key[4] and loose_slice(key[4])


class Summary(Record):
    """What trends and gates need of a run, so that a year of runs reads quickly."""

    format: int = FORMAT
    date: str
    created: str
    title: str
    passed: bool
    fingerprints: dict[str, str]
    # The headline values, and whatever a gate looked at.
    values: list[tuple[Key, Figures]]
    # By dataset. None in a summary that leaves them to results.json.
    slices: dict[str, list[Slice]] | None = None
    # Likewise.
    conditions: list[RunConditions] | None = None
    failed: list[GateRecord] | None = None
    # The size of the results.json beside it, which shows whether that is still whole.
    results_bytes: int = 0


@dataclass(frozen=True)
class Entry:
    folder: Path
    summary: Summary
    # Whether a later run was filed under the same date.
    superseded: bool = False

    @cached_property
    def values(self) -> dict[Key, Figures]:
        return dict(self.summary.values)

    @cached_property
    def _results(self) -> Results | None:
        try:
            return read_results(self.folder / _RESULTS, Results)
        except Refusal:
            return None

    @cached_property
    def _all_values(self) -> dict[Key, Figures]:
        return _figures(self._results, headline_only=False) if self._results else {}

    @cached_property
    def _by_meaning(self) -> dict[tuple[object, ...], Figures]:
        """Without the keys that several spellings share, such as `1.1` and `1.10`."""
        uses = Counter(map(_loose, self._all_values))
        return {_loose(key): figures for key, figures in self._all_values.items() if uses[_loose(key)] == 1}

    def value(self, key: Key) -> float | None:
        """Slices and classes that no gate watched back then are looked up in the full results."""
        figures = self.values.get(key)
        if figures is None and key[3:] != (None, None):
            figures = self._all_values.get(key) or self._by_meaning.get(_loose(key))
        return figures[0] if figures else None

    def distance(self, key: Key, metric: Definition) -> float | None:
        """From the ideal that the metric had in this run. That of `coverage` changes with the quantiles."""
        if (value := self.value(key)) is None:
            return None
        glossary = self._results.glossary if self._results else []
        return abs(value - next((each for each in glossary if each.name == metric.name), metric).ideal)

    @cached_property
    def _full_summary(self) -> Summary:
        return summarise(self._results) if self.summary.conditions is None and self._results else self.summary

    def slices(self, dataset: str) -> list[Slice]:
        return (self._full_summary.slices or {}).get(dataset, [])

    def conditions(self, dataset: str) -> RunConditions | None:
        return next((each for each in self._full_summary.conditions or () if each.dataset == dataset), None)

    @property
    def failed(self) -> list[GateRecord]:
        return [] if self.summary.passed else self._full_summary.failed or []


def summarise(results: Results) -> Summary:
    return Summary(
        date=results.date,
        created=results.provenance.created,
        title=results.title,
        passed=results.passed,
        fingerprints={dataset.name: dataset.fingerprint for dataset in results.datasets},
        values=list(_figures(results, headline_only=True).items()),
        slices={dataset.name: [size.slice for size in dataset.slices] for dataset in results.datasets},
        conditions=[conditions_of(results, dataset) for dataset in results.datasets],
        failed=[gate for gate in results.gates if gate.passed is False],
    )


def conditions_of(results: Results, data: DatasetSummary) -> RunConditions:
    points = [point for point in results.operating_points if (point.dataset, point.rule) == (data.name, "spec")]
    rates = {p.model: (p.tp + p.fp) / total for p in points if (total := p.tp + p.fp + p.fn + p.tn)}
    # Points and curves count weights, so they go first.
    shares = [(p.tp + p.fn) / (p.tp + p.fp + p.fn + p.tn) for p in points if p.model in rates]
    shares += [curve.chance for curve in results.curves if curve.dataset == data.name and curve.split is None]
    shares += [data.class_rows[-1] / sum(data.class_rows)] if any(data.class_rows) else []
    prevalence = shares[0] if shares and data.positive is not None else None
    return RunConditions(
        dataset=data.name, date=results.date, rows=data.rows.evaluated, prevalence=prevalence, selection_rates=rates
    )


def _figures(results: Results, *, headline_only: bool) -> dict[Key, Figures]:
    overall = [r for r in results.metrics if r.basis == "overall"]
    # A value that is recorded unasked is absent on other nights, and so would make a false series.
    headline = [r for r in overall if r.class_ is None and r.slice is None and r.metric in results.reported]
    records = headline if headline_only else overall
    gated = {gate_key(gate): (gate.value, gate.low, gate.high) for gate in results.gates}
    return gated | {key_of(r.dataset, r.model, r.metric, r.class_, r.slice): (r.value, r.low, r.high) for r in records}


def keep(folder: Path, results: Results, files: Mapping[str, bytes]) -> Path:
    """Add a run, given its output files, and return its subfolder."""
    summary = summarise(results).model_copy(update={"results_bytes": len(files[_RESULTS])})
    with holding(folder):
        for abandoned in folder.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # The clock, not `created`, which SOURCE_DATE_EPOCH can freeze: names must sort in the order of the runs.
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        name = f"{results.date}_{time.strftime('%Y%m%dT%H%M%S', time.gmtime(seconds))}.{nanoseconds:09}Z"
        unfinished = folder / f"{_UNFINISHED}{name}"
        unfinished.mkdir()
        try:
            with staged(unfinished, {**files, _SUMMARY: summary.model_dump_json().encode()}) as paths:
                for file, path in paths.items():
                    path.rename(unfinished / file)
            return unfinished.rename(folder / name)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def entries(folder: Path) -> tuple[list[Entry], list[Notice]]:
    """The kept runs, oldest first, and a warning for each that had to be skipped."""
    found, notices = [], []
    for path in sorted(folder.glob("[!.]*/")):
        if not any((path / name).exists() for name in (_RESULTS, _SUMMARY)) and not path.name[:4].isdigit():
            continue
        try:
            found.append(Entry(path, _read_summary(path)))
        except NewerFormat:
            raise
        except Refusal:
            message = phrase(
                "The history entry {name} is damaged and was skipped. Remove it to end this warning.", name=path.name
            )
            notices.append(Notice(code="damaged_history", message=message))
    found.sort(key=lambda entry: entry.summary.date)
    latest = {entry.summary.date: entry.folder for entry in found}
    return [replace(entry, superseded=latest[entry.summary.date] != entry.folder) for entry in found], notices


def _read_summary(entry: Path) -> Summary:
    try:
        summary = Summary.model_validate(read_versioned(entry / _SUMMARY))
        if summary.results_bytes == (entry / _RESULTS).stat().st_size:
            return summary
    except NewerFormat:
        raise
    except (Refusal, ValidationError, OSError):
        pass
    # The summary is only a shortcut: results.json alone makes an entry.
    return summarise(read_results(entry / _RESULTS, Results))


def before(kept: Sequence[Entry], date: str) -> list[Entry]:
    """One run per earlier date. Tonight's earlier runs are about to be superseded, and later nights lie ahead."""
    return [entry for entry in kept if not entry.superseded and entry.summary.date < date]


def reference(kept: Sequence[Entry], date: str) -> list[Entry]:
    """What gates compare with: earlier dates, or on the first date its own earlier runs."""
    same_date = [entry for entry in kept if entry.summary.date == date]
    # Failed runs are left out there, or retrying would make a regression the median.
    return before(kept, date) or [entry for entry in same_date if entry.summary.passed] or same_date[:1]


def recent_values(past: Sequence[Entry], key: Key, window: int, metric: Definition) -> list[float]:
    """Distances, where nearer an ideal is better. Runs that left the value undefined take no place in the window."""
    values = (run.distance(key, metric) if "nearer" in metric.better else run.value(key) for run in reversed(past))
    return list(islice((value for value in values if value is not None), window))
