"""What `evalreport validate` checks and prints."""

from evalreport.cli import terminal
from evalreport.evaluation import validate_inputs
from evalreport.loading.dataset import LoadedDataset
from evalreport.outputs.theme import read_look
from evalreport.preflight.measure_checks import with_functions
from evalreport.report.environment import counted, listed
from evalreport.spec.model import Spec


def validate_spec(spec: Spec, allow_code: bool) -> None:
    read_look(spec)
    notices, spec = list(spec.origin.notices), with_functions(spec, allow_code)
    if spec.has_estimators:
        from evalreport.training.courses import check_training

        notices += check_training(spec, allow_code)
    lines = []
    for name, loaded in zip(spec.datasets, validate_inputs(spec), strict=True):
        notices += loaded.notices
        lines.append(f"{name}: {_described(spec, loaded)}")
    terminal.warn(f"{notice.dataset}: {notice.message}" if notice.dataset else notice.message for notice in notices)
    lines.append(f"The spec and its files are fit to run: {counted(len(spec.models), 'model')}, {spec.task}.")
    terminal.say("\n".join(map(terminal.one_line, lines)))


def _described(spec: Spec, loaded: LoadedDataset) -> str:
    outline, account = loaded.rows.outline, loaded.account
    facts = [f"{counted(account.evaluated, 'row')} to evaluate"]
    facts += [f"{entry.rows:,} {entry.reason}" for entry in account.left_out]
    if outline.has_positive:
        facts.append(f"positive class {outline.classes[-1]!r}")
    elif outline.classes:
        facts.append(f"classes {listed(map(repr, outline.classes))}")
    if outline.splits:
        facts.append(counted(len(outline.splits), "split"))
    return "; ".join(facts)
