"""From a YAML file or a dict to a Spec, or to all that is wrong with it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from evalreport.errors import Problem, Refusal
from evalreport.results import Notice
from evalreport.spec.checks import cross_check
from evalreport.spec.document import Document, read_dict, read_yaml
from evalreport.spec.forms import BAD, Fault, Faults, as_text, shown
from evalreport.spec.grammar import SPEC, VARS
from evalreport.spec.metric_choice import check_metrics
from evalreport.spec.model import KeyPath, Origin, Spec
from evalreport.spec.variables import Variables

MAX_PROBLEMS = 30


def load_spec(spec: str | Path | Mapping[str, Any], variables: Mapping[str, str] = MappingProxyType({})) -> Spec:
    """Read and check a spec. Paths in a file start at its folder, and those in a dict at the current one."""
    if isinstance(spec, Mapping):
        document, folder = read_dict(spec), Path()
    elif isinstance(spec, str | Path):
        document, folder = read_yaml(Path(spec)), Path(spec).parent
    else:
        raise Refusal(Problem(f"The spec is {shown(spec)}.", "Give the path of a YAML file, or a dict."))

    faults = Faults()
    filler = Variables(_given(variables), _declared(document), document, faults)
    tree = document.tree
    if isinstance(tree, dict):
        tree = filler.fill({key: value for key, value in tree.items() if key != "vars"}) | {"vars": tree.get("vars")}
    filler.check_all_used()
    unfilled = {fault.at for fault in faults.found if fault.at}
    of_form = Faults()
    fields = SPEC.read(tree, (), of_form)
    found = faults.found + [fault for fault in of_form.found if fault.at not in unfilled]

    origin = Origin(document.file, folder, filler.public_text(), document.lines, filler.public())
    if fields is BAD:
        raise _refusal(document.problems + _placed(found, origin))
    loaded = Spec.model_validate(fields).model_copy(update={"origin": origin})

    # A part with a faulty key lacks that key here, so more complaints about it would only mislead.
    damaged = {_part(fault.at) for fault in found}
    between = [fault for fault in cross_check(loaded) if _part(fault.at) not in damaged]
    found += [fault for fault in between if not fault.harmless]
    problems = document.problems + _placed(found, origin)
    if not any(fault.at[:1] in (("models",), ("datasets",)) for fault in found):
        problems += check_metrics(loaded)
    if problems:
        raise _refusal(problems)
    unused = tuple(Notice(code="unused_key", message=f"{fault.message} {fault.remedy}".strip()) for fault in between)
    return loaded.model_copy(update={"origin": replace(origin, notices=unused)})


def _given(variables: Mapping[str, Any]) -> dict[str, str]:
    return {str(name): as_text(value) or str(value) for name, value in variables.items()}


def _declared(document: Document) -> dict[str, str]:
    """The spec's `vars`. Their faults are noted later, with the other keys'."""
    declared = document.tree.get("vars") if isinstance(document.tree, dict) else None
    read = VARS.read(declared, ("vars",), Faults())
    return {} if read is BAD else read


def _part(at: KeyPath) -> KeyPath:
    return at[:2] if at[:1] in (("datasets",), ("models",), ("gates",)) else at[:1]


def _placed(faults: list[Fault], origin: Origin) -> list[Problem]:
    return [origin.problem(fault.at, fault.message, fault.remedy) for fault in faults]


def _refusal(problems: list[Problem]) -> Refusal:
    listed = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
    if len(listed) > MAX_PROBLEMS:
        listed[MAX_PROBLEMS:] = [Problem(f"There are {len(listed) - MAX_PROBLEMS:,} more problems.")]
    return Refusal(*listed)
