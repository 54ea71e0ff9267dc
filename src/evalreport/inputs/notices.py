"""What the reader of a report should know about how its inputs were read."""

from collections.abc import Mapping

from evalreport.errors import Problem, Refusal
from evalreport.inputs.assembly import Assembled
from evalreport.inputs.findings import Findings, counted, listed, quoted
from evalreport.inputs.outputs import LabelCounts
from evalreport.inputs.plans import Plan
from evalreport.inputs.tasks import TASKS
from evalreport.results import RowAccount
from evalreport.sample import Outline
from evalreport.spec.model import Spec

_IN_LABEL_LISTS = " That lowers accuracy and per-row averages; Hamming loss and averages over labels pass them over."


def review_account(account: RowAccount, findings: Findings) -> None:
    if dropped := [entry for entry in account.left_out if entry.dropped]:
        total = sum(entry.rows for entry in dropped)
        reasons = ", and ".join(f"those that {entry.reason} ({entry.rows:,})" for entry in dropped)
        verb = "was" if total == 1 else "were"
        message = f"{total:,} of {account.read:,} rows {verb} dropped for every model: {reasons}."
        findings.notice("dropped_rows", message)
    for model, count in account.unmatched.items():
        lost = counted(count, f"prediction of {model} was", f"predictions of {model} were")
        findings.notice("unmatched_predictions", f"{lost} dropped, for ids that the dataset does not have.", model)
    if account.paired_by == "position":
        message = "There is no id, so predictions were paired with targets by their position in the files."
        findings.notice("paired_by_position", message)


def review_labels(labels: Mapping[str, tuple[str, LabelCounts]], outline: Outline, findings: Findings) -> None:
    classes = outline.classes
    reach = _IN_LABEL_LISTS * (outline.task == "multilabel")
    for model, (file, counts) in labels.items():
        commonest = [label for label, _ in counts.invalid.most_common()]
        if commonest and not counts.valid:
            message = f"No prediction of {quoted(model)} is a class: it has {listed(commonest, 5)}"
            remedy = "Save the classes' own names; or, if these are classes that no row has, list all in `classes`."
            findings.problems.append(Problem(f"{message}, and the classes are {listed(classes)}.", remedy, file))
        elif commonest:
            labels_are = counted(
                counts.invalid.total(), f"label that {model} predicted is", f"labels that {model} predicted are"
            )
            message = f"{labels_are} no class, and counted as wrong: {listed(commonest, 5)}.{reach}"
            findings.notice("invalid_predictions", message, model)
        if counts.missing:
            lost = counted(counts.missing, f"prediction of {model} is", f"predictions of {model} are")
            findings.notice("missing_predictions", f"{lost} missing, and counted as wrong.", model)


def review_columns(spec: Spec, assembled: Assembled, findings: Findings) -> None:
    for name, evidence in assembled.evidence.items():
        if suspicion := TASKS[spec.task].suspicion(spec.models[name], evidence, assembled.sample.outline.classes):
            findings.notice("suspect_columns", f"Check the columns of {name}: {suspicion}", name)


def review(spec: Spec, assembled: Assembled, plan: Plan | None, file: str, findings: Findings) -> None:
    """Add what can only be judged on the whole dataset."""
    account = assembled.account
    if not account.evaluated:
        reasons = "; ".join(f"{entry.rows:,} {entry.reason}" for entry in account.left_out)
        raise Refusal(Problem(f"No row is left to evaluate: {reasons}.", "Check the files.", file))
    review_account(account, findings)
    review_labels(assembled.labels, assembled.sample.outline, findings)
    review_columns(spec, assembled, findings)
    repeats = len({split[:-1] for split in assembled.sample.outline.splits})
    if repeats > 1 and account.paired_by != "id" and not spec.datasets[findings.dataset].id:
        message = "With no id, a row tested in several repeats counts as several rows. Give the dataset an `id`."
        findings.notice("repeats_without_id", message)
    _mention_other_split_counts(spec, assembled.sample.outline, findings)

    if plan and len(plan.splits) > 1 and not spec.validation.split:
        message = (
            f"The plan has {len(plan.splits):,} splits, but `validation.split` is not set, so the predictions were "
            "read as fixed and not checked for leakage."
        )
        findings.notice("plan_unused", message)


def _mention_other_split_counts(spec: Spec, outline: Outline, findings: Findings) -> None:
    """A job that lost a fold's file leaves no other trace, where the dataset's rows went with it."""
    validation, splits = spec.validation, outline.splits
    repeats = len({split[:-1] for split in splits})
    found: dict[str, float] = {"repeats": len(splits)}
    if validation.scheme == "kfold":
        found = {"repeats": repeats, "folds": len(splits) / max(repeats, 1)}
    for key, count in found.items():
        if splits and key in validation.model_fields_set and (asked := getattr(validation, key)) != count:
            message = f"`validation.{key}` is {asked}, but the files hold {count:g}. Check that none was lost."
            findings.notice("split_count", message)
