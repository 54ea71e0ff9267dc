"""A model with several runs on the same rows: its value is their mean."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.inference.measuring import measure
from evalreport.inference.resampling import Resamples
from evalreport.intervals.deviations import Terms
from evalreport.intervals.evidence import Measured, Runs
from evalreport.messages import phrase
from evalreport.sample import Outline, Sample
from evalreport.tallies.rows import Rows


def measure_runs(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    names = rows.outline.runs_of(model)
    if len(names) < 2 or not quantities:
        return measure(rows, model, quantities, resamples)
    each = [measure(in_run(rows, model, run), model, quantities, resamples) for run in range(len(names))]
    return {quantity: _mean([found[quantity] for found in each], names) for quantity in quantities}


def in_run(rows: Rows, model: str, run: int) -> Rows:
    """With that run of the model as the only predictions."""
    return rows.map(partial(_one_run, model, run))


def _one_run(model: str, run: int, sample: Sample) -> Sample:
    own = replace(sample.predictions[model].runs[run], later_runs=())
    return replace(sample, predictions={model: own}, outline=replace(sample.outline, runs=()))


def run_name(outline: Outline, model: str, run: int = 0) -> str:
    """For a sentence that is true of one run alone."""
    names = outline.runs_of(model)
    return phrase("{model} (run {run})", model=model, run=names[run]) if len(names) > 1 else model


def _mean(runs: Sequence[Measured], names: Sequence[str]) -> Measured:
    # An undefined run first: a mean of the others would flatter.
    name, telling = min(zip(names, runs, strict=True), key=lambda run: (run[1].value is not None, run[1].note is None))
    note = phrase("in run {run}, {note}", run=name, note=telling.note) if telling.note else None
    if telling.value is None:
        return Measured(None, note)
    values = np.array([run.value for run in runs], np.float64)
    if telling.draws is None:
        return Measured(float(values.mean()), note, runs=Runs(values))
    draws = np.array([run.draws for run in runs])
    departures = (draws - values[:, None])[:, np.isfinite(draws).all(axis=0)]
    by_rows = float(departures.var(axis=0, ddof=1).mean()) if departures.size else 0.0
    return Measured(float(values.mean()), note, draws.mean(axis=0), _joint_terms(runs), Runs(values, by_rows))


def _joint_terms(runs: Sequence[Measured]) -> Terms | None:
    """A mean of sums of sizes is a sum of all their terms. No other tally stands for a mean."""
    if not isinstance(runs[0].tally, Terms):
        return None
    terms: list[Terms] = [run.tally for run in runs]
    least = np.concatenate([each.least_variance for each in terms]) / len(runs) ** 2
    return Terms(np.hstack([each.stack for each in terms]) / len(runs), least)
