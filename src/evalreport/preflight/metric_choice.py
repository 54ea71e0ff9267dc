"""Which metrics a spec asks for, and whether its columns can give them."""

from contextlib import suppress
from dataclasses import replace

from evalreport.errors import Problem, Refusal, nearest
from evalreport.messages import Message, phrase
from evalreport.metrics import Metric, UnusableMetric, resolve
from evalreport.metrics.catalog import FOR_GATES_ONLY, GAPS, is_built_in
from evalreport.preflight.own_measures import declared_measure
from evalreport.results import Definition
from evalreport.sample import Need
from evalreport.spec.faults import KeyPath
from evalreport.spec.model import Dataset, Gate, Spec
from evalreport.tallies.geometry import Geometry
from evalreport.tallies.labels import Confusion, Labels
from evalreport.tallies.measures import CostSum
from evalreport.tallies.partitions import Partitions
from evalreport.tasks import task_of

_COLUMNS: dict[Need, Message] = {
    "labels": phrase("predicted labels: `predicted`, `probability`, or `score` with a `threshold`"),
    "ranking": phrase("a `probability` or `score` column"),
    "probability": phrase("a `probability` column"),
    "score": phrase("a `score` column"),
    "quantiles": phrase("`quantiles`"),
    "values": phrase("a `probability` or `score` column"),
}


def metric_named(spec: Spec, name: str, for_class: bool = False) -> Metric:
    return replace(_unlabelled(spec, name, for_class), labels=own_labels(spec))


def own_labels(spec: Spec) -> dict[str, str]:
    """`report.labels` by each metric's own name. A name without an average is that of one class's value."""
    labels = {}
    for name, label in spec.report.labels.items():
        with suppress(UnusableMetric):  # `check_metrics` tells of these.
            labels[_labelled(spec, name)] = label
    return labels


def _labelled(spec: Spec, name: str) -> str:
    if name in FOR_GATES_ONLY:
        return name
    metric = _unlabelled(spec, name, False)
    return (metric if f"_{metric.average}" in name else metric.bare).name


def defined_count(spec: Spec, name: str) -> Definition:
    """One of the counts and gaps that only gates take."""
    label = spec.report.labels.get(name)
    return FOR_GATES_ONLY[name].model_copy(update={"label": phrase("{text}", text=label)} if label else {})


def _unlabelled(spec: Spec, name: str, for_class: bool) -> Metric:
    if measure := spec.measures.get(name):
        if for_class:
            raise UnusableMetric(f"{name} has no value per class.", "Remove `class`.")
        return Metric(declared_measure(name, measure, spec.origin.functions.get(name)), task=spec.task)
    if (near := nearest(name, spec.measures)) and not is_built_in(name):
        raise UnusableMetric(f"{name!r} is not a metric.", f"Did you mean {near!r}?")
    metric = resolve(name, task_of(spec).metrics, for_class=for_class)
    shares = {round(max(own) - min(own), 12) for model in spec.models.values() if len(own := model.quantiles) > 1}
    return replace(metric, nominal=shares.pop()) if len(shares) == 1 else metric


def choose_metrics(spec: Spec) -> list[Metric]:
    """The metrics to report, the primary one first."""
    if problems := check_metrics(spec):
        raise Refusal(*problems)
    if spec.metrics is not None:
        return list(dict.fromkeys(metric_named(spec, name) for name in spec.metrics))
    return [*_defaults(spec), *(metric_named(spec, name) for name in spec.measures)]


def gate_metric(spec: Spec, index: int) -> Metric | None:
    """A gate's metric; None if it holds a count or a gap."""
    gate = spec.gates[index]
    return None if gate.metric in FOR_GATES_ONLY else metric_named(spec, gate.metric, for_class=gate.class_ is not None)


def check_metrics(spec: Spec) -> list[Problem]:
    faults: list[tuple[KeyPath, UnusableMetric]] = []
    for index, name in enumerate(spec.measures if spec.metrics is None else spec.metrics):
        try:
            _require_columns(spec, metric_named(spec, name))
        except UnusableMetric as fault:
            faults.append((("metrics", index), fault))
    for index, gate in enumerate(spec.gates):
        try:
            if metric := gate_metric(spec, index):
                _require_columns(spec, metric)
                _check_direction(gate, metric)
            elif gate.metric in GAPS:
                _check_gap_gate(spec, gate)
            else:
                _check_row_gate(gate)
        except UnusableMetric as fault:
            faults.append((("gates", index, "metric"), fault))
    if spec.tune:
        try:
            _check_tunable(metric_named(spec, spec.tune.metric))
        except UnusableMetric as fault:
            faults.append((("tune", "metric"), fault))
    for name in spec.report.labels:
        try:
            _labelled(spec, name)
        except UnusableMetric as fault:
            faults.append((("report", "labels", name), fault))
    return [spec.origin.problem(at, fault.message, fault.remedy) for at, fault in faults]


def lacking(spec: Spec, metric: Metric, model: str, dataset: str) -> Message | None:
    """What a metric needs that this model or dataset does not have."""
    if metric.needs not in gives(spec, model):
        return _COLUMNS[metric.needs]
    return _lacking_in_dataset(metric, spec.datasets[dataset])


def _lacking_in_dataset(metric: Metric, dataset: Dataset) -> Message | None:
    if metric.declared.of is Partitions and dataset.target is None:
        return phrase("the dataset's `target`")
    if metric.declared.of is Geometry and not dataset.features:
        return phrase("the dataset's `features`")
    return None


def gives(spec: Spec, name: str) -> set[Need]:
    """What a model's columns can be tallied for."""
    model = spec.models[name]
    has_probability = model.probability is not None or model.predicted_probability is not None
    has_score = model.score is not None
    has_labels = model.predicted is not None or has_probability
    if model.estimator is not None and not (has_labels or has_score):
        # Not trained yet: what it gives is checked again once it is.
        return {"nothing", *_COLUMNS} - {"quantiles"}
    has_threshold = model.threshold is not None or spec.is_tuned(name) or "threshold" not in task_of(spec).keys
    offers: dict[Need, bool] = {
        "labels": has_labels or (has_score and has_threshold),
        "ranking": has_probability or has_score,
        "probability": has_probability,
        "score": has_score,
        "values": has_probability or has_score or (has_labels and task_of(spec).reading.labels is None),
        "quantiles": bool(model.quantiles),
        "nothing": True,
    }
    return {need for need, offered in offers.items() if offered}


def _gaps(spec: Spec, metric: Metric) -> list[Message | None]:
    return [lacking(spec, metric, model, dataset) for model in spec.models for dataset in spec.datasets]


def _defaults(spec: Spec) -> list[Metric]:
    usual = [metric_named(spec, name) for name in task_of(spec).metrics.defaults]
    shared = [metric for metric in usual if not any(_gaps(spec, metric))]
    # One model with labels alone beside one with scores alone share nothing; each is then shown for what it has.
    return shared or [metric for metric in usual if not all(_gaps(spec, metric))]


def _require_columns(spec: Spec, metric: Metric) -> None:
    gaps = _gaps(spec, metric)
    if gaps and all(gaps):
        raise UnusableMetric(
            f"{metric.name} needs {gaps[0]}, which no model has here.", "Add that, or choose another metric."
        )


def _check_direction(gate: Gate, metric: Metric) -> None:
    if metric.better == "neither" and gate.min is None and gate.max is None:
        raise UnusableMetric(f"No value of {metric.name} is better than another.", "Gate it with `min` or `max`.")


def _check_tunable(metric: Metric) -> None:
    of_labels = metric.declared.of in (Labels, Confusion) and metric.name != "invalid_rate"
    if not (metric.declared.threshold_merit or of_labels or isinstance(metric.source, CostSum)):
        remedy = "Use a metric of labels such as f1 or cost(5), or bep, or one such as recall_at_precision(0.9)."
        raise UnusableMetric(f"{metric.name} does not choose a threshold.", remedy)


def _check_gap_gate(spec: Spec, gate: Gate) -> None:
    if not spec.fairness:
        raise UnusableMetric(f"{gate.metric} compares groups, and the spec names none.", "Add `fairness: [COLUMN]`.")
    if gate.rival or gate.slices or gate.class_ is not None:
        raise UnusableMetric(
            f"{gate.metric} is one model's, on a whole dataset.", "Gate it with `min`, `max` or `max_drop`."
        )


def _check_row_gate(gate: Gate) -> None:
    if gate.rival or gate.class_ is not None or gate.bound:
        raise UnusableMetric(
            f"{gate.metric} is an exact count that all models and classes share.",
            "Gate it with `min`, `max` or `max_drop` alone.",
        )
    if gate.slices and gate.metric != "rows":
        raise UnusableMetric("Dropped rows belong to no slice.", "Remove `slices`.")


def gated_metrics(spec: Spec, dataset: str | None = None) -> list[Metric]:
    """The metrics that gates hold, on one dataset or on any."""
    indexes = (at for at, gate in enumerate(spec.gates) if dataset is None or spec.holds(gate, dataset))
    return [metric for index in indexes if (metric := gate_metric(spec, index))]
