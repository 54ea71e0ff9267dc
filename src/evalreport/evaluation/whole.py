"""Evaluating a spec, one dataset at a time so that only one is ever in memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from typing import TypeVar

from threadpoolctl import threadpool_limits

from evalreport import history
from evalreport.errors import Problem, Refusal
from evalreport.evaluation.preparation import check_fit, open_locally
from evalreport.evaluation.provenance import glossary, provenance
from evalreport.evaluation.review import review_dataset
from evalreport.inference.across_datasets import rank_models
from evalreport.inputs import Loaded, load_dataset
from evalreport.metrics import Metric, resolve
from evalreport.opened import Opened
from evalreport.progress import Progress, silent
from evalreport.results import (
    ClassMatrix,
    Clustering,
    Comparison,
    Curve,
    DatasetSummary,
    Distribution,
    Dominance,
    GateRecord,
    InputFile,
    MetricRecord,
    ModelSummary,
    Notice,
    OperatingPoint,
    Ranking,
    Record,
    Reliability,
    Residuals,
    Results,
    ScoreDistribution,
    Validation,
    Verdict,
)
from evalreport.spec.metric_choice import choose_metrics
from evalreport.spec.model import Spec

Read = TypeVar("Read")
Used = TypeVar("Used")
Kind = TypeVar("Kind", bound=Record)


def evaluate_spec(spec: Spec, *, progress: Progress = silent, scheduler: str | None = None) -> Results:
    metrics = choose_metrics(spec)
    kept, damaged = history.entries(spec.origin.path(spec.history)) if spec.history else ([], [])
    today = spec.origin.variables["today"]
    review = partial(review_dataset, spec, metrics, history.reference(kept, today), progress)
    # The products are small, so BLAS's threads mostly spin; and their number would change how weighted sums round.
    with threadpool_limits(1, "blas"), _opener(scheduler, progress) as open_dataset:
        reviews = _each_dataset(spec, partial(open_dataset, spec), review, progress)
    results = _assemble(spec, metrics, [*chain.from_iterable(reviews), *damaged])
    return results.model_copy(update={"trends": history.trends(history.before(kept, today), results)})


def validate_inputs(spec: Spec) -> list[Loaded]:
    """Read and check every file, and compute no metric."""
    metrics = choose_metrics(spec)

    def checked(name: str, loaded: Loaded) -> Loaded:
        check_fit(spec, name, open_locally(loaded).rows, metrics)
        return loaded

    return _each_dataset(spec, partial(load_dataset, spec), checked, silent)


def _opener(scheduler: str | None, progress: Progress) -> AbstractContextManager[Callable[[Spec, str], Opened]]:
    if scheduler is None:
        return nullcontext(lambda spec, name: open_locally(load_dataset(spec, name)))
    from evalreport.cluster import cluster_opener

    return cluster_opener(scheduler, progress)


def _each_dataset(
    spec: Spec, read: Callable[[str], Read], use: Callable[[str, Read], Used], progress: Progress
) -> list[Used]:
    """Once one is refused the rest are only read, so that a single refusal names the faults of all."""
    problems: list[Problem] = []
    found = []
    for name in spec.datasets:
        try:
            progress(f"Reading {name}", 0, 1)
            dataset = read(name)
            progress(f"Reading {name}", 1, 1)
            if not problems:
                found.append(use(name, dataset))
            del dataset
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(*dict.fromkeys(problems))
    return found


def _assemble(spec: Spec, metrics: Sequence[Metric], records: Sequence[Record]) -> Results:
    def all_of(kind: type[Kind]) -> list[Kind]:
        return [record for record in records if type(record) is kind]

    validation, values = spec.validation, all_of(MetricRecord)
    unasked = [resolve("invalid_rate", spec.task)] if any(r.metric == "invalid_rate" for r in values) else []
    return Results(
        title=spec.title,
        date=spec.origin.variables["today"],
        task=spec.task,
        validation=Validation(
            scheme=validation.scheme,
            resamples=validation.resamples,
            confidence=validation.confidence,
            seed=validation.seed,
        ),
        baseline=spec.baseline_model,
        reported=[metric.name for metric in metrics],
        models=[ModelSummary(name=name, estimator=model.estimator) for name, model in spec.models.items()],
        datasets=all_of(DatasetSummary),
        verdicts=all_of(Verdict),
        metrics=values,
        comparisons=all_of(Comparison),
        rankings=list(_rankings(metrics, values, validation.confidence)),
        gates=all_of(GateRecord),
        curves=all_of(Curve),
        dominance=all_of(Dominance),
        operating_points=all_of(OperatingPoint),
        matrices=all_of(ClassMatrix),
        reliability=all_of(Reliability),
        score_distributions=all_of(ScoreDistribution),
        residuals=all_of(Residuals),
        clusterings=all_of(Clustering),
        distributions=all_of(Distribution),
        warnings=all_of(Notice),
        glossary=glossary(spec, [*metrics, *unasked]),
        provenance=provenance(spec, all_of(InputFile)),
    )


def _rankings(metrics: Sequence[Metric], records: Sequence[MetricRecord], confidence: float) -> Iterator[Ranking]:
    headline = [r for r in records if r.basis == "overall" and r.slice is None and r.class_ is None]
    for metric in metrics:
        if ranking := rank_models(metric, [r for r in headline if r.metric == metric.name], confidence):
            yield ranking
