"""Which keys belong to which tasks, and names that must point at something."""

from collections.abc import Collection, Iterator, Mapping

from evalreport.errors import did_you_mean
from evalreport.spec.forms import Fault, named, shown
from evalreport.spec.model import KeyPath, Part, Spec

_CLASSIFYING = ("binary", "multiclass", "multilabel")

# Keys that are not listed fit every task.
_TASKS_OF: Mapping[str, tuple[str, ...]] = {
    "positive": ("binary",),
    "classes": (*_CLASSIFYING, "clustering"),
    "invalid": _CLASSIFYING,
    "noise": ("clustering",),
    "weight": (*_CLASSIFYING, "regression"),
    "label_separator": ("multilabel",),
    "probability": _CLASSIFYING,
    "score": _CLASSIFYING,
    "predicted_probability": ("binary",),
    "threshold": ("binary", "multilabel"),
    "class_": _CLASSIFYING,
    "min_positives": ("binary",),
}


def misfits(spec: Spec, part: Part, at: KeyPath) -> Iterator[Fault]:
    for field, tasks in _TASKS_OF.items():
        if field in part.model_fields_set and spec.task not in tasks:
            key = (*at, field.rstrip("_"))
            remedy = f"Remove it, or change `task`: it is for {', '.join(tasks)}."
            yield Fault(key, f"{named(key)} does not apply to a {spec.task} task.", remedy)


def unknown_name(name: str | None, names: Collection[str], at: KeyPath, kind: str) -> Iterator[Fault]:
    if name is not None and name not in names:
        remedy = did_you_mean(name, names) or f"The {kind}s are {', '.join(map(repr, list(names)[:12]))}."
        yield Fault(at, f"{named(at)} names {shown(name)}, which is no {kind}.", remedy)
