"""Faults among `role`, `tune` and `reference`."""

from collections.abc import Iterator

from evalreport.messages import phrase
from evalreport.preflight.fit import unknown_name, unused
from evalreport.spec.faults import Fault, named
from evalreport.spec.model import Spec


def check_decisions(spec: Spec) -> Iterator[Fault]:
    for index, gate in enumerate(spec.gates):
        if gate.dataset is None and not any(spec.holds(gate, name) for name in spec.datasets):
            at = ("gates", index)
            yield Fault(at, f"{named(at)} would check nothing, as no dataset has `role: test`.", "Name its `dataset`.")
    yield from _check_tune(spec)
    yield from _check_reference(spec)


def _check_tune(spec: Spec) -> Iterator[Fault]:
    if spec.tune is None:
        return
    yield from unknown_name(spec.tune.dataset, spec.datasets, ("tune", "dataset"), "dataset")
    if spec.tuning_dataset is None:
        yield Fault(("tune",), "`tune` has no `dataset`.", "Name it, or give one dataset `role: validation`.")
    if not (tuned := list(filter(spec.is_tuned, spec.models))):
        yield unused(("tune",), phrase("`tune` is unused: every model has a `threshold` or `predicted`."))
    for name in tuned:
        for key in (key for key in ("estimator", "runs") if getattr(spec.models[name], key)):
            message = f"`tune` can't choose one threshold for {name!r}, which has `{key}`."
            yield Fault(("models", name, key), message, "Give that model a `threshold`, or files of one trained model.")


def _check_reference(spec: Spec) -> Iterator[Fault]:
    yield from unknown_name(spec.reference, spec.datasets, ("reference",), "dataset")
    if not spec.asks_for("psi"):
        if spec.reference:
            yield unused(("reference",), phrase("`reference` is unused: no metric or gate is `psi`."))
        return
    if spec.reference_dataset is None:
        yield Fault(
            ("metrics",), "psi has no dataset to compare with.", "Name it in `reference`, or give it `role: train`."
        )
    obstacles = [key for model in spec.models.values() for key in ("estimator", "runs") if getattr(model, key)]
    for key in (obstacles or ["validation.split"] * bool(spec.validation.split))[:1]:
        message = f"psi follows one trained model from one dataset to another, so it does not go with `{key}`."
        yield Fault(("metrics",), message, "Remove one.")
