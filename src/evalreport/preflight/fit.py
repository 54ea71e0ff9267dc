"""Which keys belong to which tasks, and names that must point at something."""

from collections.abc import Collection, Iterator

from evalreport.errors import did_you_mean
from evalreport.messages import Message
from evalreport.spec.faults import Fault, KeyPath, named, shown
from evalreport.spec.keys import KeySet
from evalreport.spec.model import Spec
from evalreport.tasks import TASKS


def misfits(spec: Spec, part: KeySet, at: KeyPath) -> Iterator[Fault]:
    """A key that no task lists fits every task."""
    for key in (field.rstrip("_") for field in type(part).model_fields if field in part.model_fields_set):
        tasks = [name for name, task in TASKS.items() if key in task.keys]
        if tasks and spec.task not in tasks:
            remedy = f"Remove it, or change `task`: it is for {', '.join(tasks)}."
            yield Fault((*at, key), f"{named((*at, key))} does not apply to a {spec.task} task.", remedy)


def unused(at: KeyPath, message: Message) -> Fault:
    return Fault(at, message, "", harmless=True)


def unknown_name(name: str | None, names: Collection[str], at: KeyPath, kind: str) -> Iterator[Fault]:
    if name is not None and name not in names:
        remedy = did_you_mean(name, names) or f"The {kind}s are {', '.join(map(repr, list(names)[:12]))}."
        yield Fault(at, f"{named(at)} names {shown(name)}, which is no {kind}.", remedy)
