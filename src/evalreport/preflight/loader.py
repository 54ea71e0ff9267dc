"""From a YAML file or a dict to a Spec, or to all that is wrong with it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from types import MappingProxyType
from typing import Any

from pydantic import ValidationError

from evalreport.errors import Problem, Refusal
from evalreport.preflight.metric_choice import check_metrics
from evalreport.preflight.spec_checks import cross_check
from evalreport.results import Notice
from evalreport.schemes import SCHEMES
from evalreport.sections import SECTIONS
from evalreport.spec.document import Document, read_dict, read_yaml
from evalreport.spec.faults import Fault, KeyPath, shown
from evalreport.spec.keys import faults_of
from evalreport.spec.model import Origin, Spec
from evalreport.spec.values import as_text
from evalreport.spec.variables import Variables
from evalreport.tasks import TASKS

MAX_PROBLEMS = 30
DECLARED_NAMES: dict[str, Collection[str]] = {"task": TASKS, "scheme": SCHEMES, "section": SECTIONS}


def load_spec(spec: str | Path | Mapping[str, Any], variables: Mapping[str, str] = MappingProxyType({})) -> Spec:
    """Read and check a spec. Paths in a file start at its folder, and those in a dict at the current one."""
    if isinstance(spec, Mapping):
        document, folder = read_dict(spec), Path()
    elif isinstance(spec, str | Path):
        document, folder = read_yaml(Path(spec)), Path(spec).parent
    else:
        raise Refusal(Problem(f"The spec is {shown(spec)}.", "Give the path of a YAML file, or a dict."))

    filler, tree = Variables(_given(variables), _declared(document), document), document.tree
    if isinstance(tree, dict):
        tree = filler.fill({key: value for key, value in tree.items() if key != "vars"}) | {"vars": tree.get("vars")}
    filler.check_all_used()
    origin = Origin(document.file, folder, filler.public_text(), document.lines, filler.public(), filler.bound)
    parsed, of_form = _parsed(tree)
    unfilled = {fault.at for fault in filler.faults if fault.at}
    found = filler.faults + [fault for fault in of_form if fault.at not in unfilled]
    if of_form:
        # The faulty keys are left out, so that the rest can still be checked.
        parsed, _ = _parsed(reduce(_without, (fault.at[: len(_part(fault.at)) + 1] for fault in of_form), tree))
    if parsed is None:
        raise _refusal(document.problems + _placed(found, origin))
    loaded = parsed.model_copy(update={"origin": origin})

    # A part with a faulty key lacks that key here, so more complaints about it would only mislead.
    damaged = {_part(fault.at) for fault in found}
    between = [fault for fault in cross_check(loaded) if _part(fault.at) not in damaged]
    found += [fault for fault in between if not fault.harmless]
    problems = document.problems + _placed(found, origin)
    if not any(fault.at[:1] in (("models",), ("datasets",)) for fault in found):
        problems += check_metrics(loaded)
    if problems:
        raise _refusal(problems)
    unused = tuple(Notice(code="unused_key", message=fault.message) for fault in between)
    return loaded.model_copy(update={"origin": replace(origin, notices=unused)})


def _parsed(tree: Any) -> tuple[Spec | None, list[Fault]]:
    try:
        return Spec.model_validate(tree, context=DECLARED_NAMES), []
    except ValidationError as error:
        return None, list(faults_of(error.errors(), tree))


def _without(tree: Any, at: KeyPath) -> Any:
    if isinstance(tree, list | tuple) and at:
        return [_without(item, at[1:]) if index == at[0] else item for index, item in enumerate(tree)]
    if not (isinstance(tree, dict) and at):
        return None
    changed = {key: _without(item, at[1:]) if str(key) == at[0] else item for key, item in tree.items()}
    return {key: item for key, item in changed.items() if item is not None}


def _given(variables: Mapping[str, Any]) -> dict[str, str]:
    return {str(name): as_text(value) or str(value) for name, value in variables.items()}


def _declared(document: Document) -> dict[str, str]:
    """The spec's `vars`. Their faults are noted later, with the other keys'."""
    declared = document.tree.get("vars") if isinstance(document.tree, dict) else None
    entries = declared.items() if isinstance(declared, dict) else ()
    return {str(name).strip(): text for name, value in entries if (text := as_text(value)) is not None}


def _part(at: KeyPath) -> KeyPath:
    return at[:2] if at[:1] in (("datasets",), ("models",), ("gates",)) else at[:1]


def _placed(faults: list[Fault], origin: Origin) -> list[Problem]:
    return [origin.problem(fault.at, fault.message, fault.remedy) for fault in faults]


def _refusal(problems: list[Problem]) -> Refusal:
    listed = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
    if len(listed) > MAX_PROBLEMS:
        listed[MAX_PROBLEMS:] = [Problem(f"There are {len(listed) - MAX_PROBLEMS:,} more problems.")]
    return Refusal(*listed)
