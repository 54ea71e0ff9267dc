"""What the reader of a report should know about how its inputs were read."""

from collections.abc import Mapping
from functools import reduce

from evalreport.errors import Problem, Refusal
from evalreport.inputs.columns.prediction_columns import LabelCounts
from evalreport.inputs.findings import Findings, listed, quoted
from evalreport.loading.joining.assembly import Assembled
from evalreport.loading.plan_file import Plan
from evalreport.messages import phrase, plural
from evalreport.results import Notice, RowAccount
from evalreport.sample import Outline
from evalreport.schemes import scheme_of
from evalreport.spec.model import Spec
from evalreport.tasks import task_of


def check_whole_dataset(spec: Spec, assembled: Assembled, plan: Plan | None, file: str, findings: Findings) -> None:
    """Add what no part of a dataset can tell by itself."""
    account, outline = assembled.account, assembled.sample.outline
    if not account.evaluated and account.unlabelled and not account.dropped - account.unlabelled:
        message = phrase("No row has a target yet, so every metric that needs one is undefined.")
        findings.notices.append(Notice(code="no_targets", message=message, dataset=findings.dataset, urgent=True))
        return
    if not account.evaluated:
        reasons = "; ".join(f"{entry.rows:,} {entry.reason}" for entry in account.left_out)
        raise Refusal(Problem(f"No row is left to evaluate: {reasons}.", "Check the files.", file))
    _mention_lost_rows(account, findings)
    _check_labels(assembled.labels, outline, findings)
    suspicion = task_of(spec).reading.suspicion
    for name, evidence in assembled.evidence.items():
        if suspicion and (doubt := suspicion(spec.models[name], evidence, outline.classes)):
            findings.notice(
                "suspect_columns", phrase("Check the columns of {model}: {doubt}", model=name, doubt=doubt), name
            )
    if outline.repeats > 1 and account.paired_by != "id" and not spec.datasets[findings.dataset].id:
        message = phrase(
            "With no id, a row tested in several repeats counts as several rows. Give the dataset an `id`."
        )
        findings.notice("repeats_without_id", message)
    _mention_other_split_counts(spec, outline, findings)
    for model in (model for model, names in outline.runs if len(names) == 1):
        message = phrase("{model} has only one run, so its intervals do not cover the chance of runs.", model=model)
        findings.notice("single_run", message, model)
    if plan and len(plan.splits) > 1 and not spec.validation.split:
        message = phrase(
            "The plan has {n} splits, but `validation.split` is not set, so the predictions were read as fixed and "
            "not checked for leakage.",
            n=len(plan.splits),
        )
        findings.notice("plan_unused", message)


def _mention_lost_rows(account: RowAccount, findings: Findings) -> None:
    if dropped := [entry for entry in account.left_out if entry.dropped]:
        reasons = [phrase("those that {reason} ({n})", reason=entry.reason, n=entry.rows) for entry in dropped]
        message = plural(
            sum(entry.rows for entry in dropped),
            "{n} of {read} rows was dropped for every model: {reasons}.",
            "{n} of {read} rows were dropped for every model: {reasons}.",
            read=account.read,
            reasons=reduce(lambda items, last: phrase("{items}, and {last}", items=items, last=last), reasons),
        )
        findings.notice("dropped_rows", message)
    for model, count in account.unmatched.items():
        message = plural(
            count,
            "{n} prediction of {model} was dropped, for ids that the dataset does not have.",
            "{n} predictions of {model} were dropped, for ids that the dataset does not have.",
            model=model,
        )
        findings.notice("unmatched_predictions", message, model)
    if account.paired_by == "position":
        message = phrase("There is no id, so predictions were paired with targets by their position in the files.")
        findings.notice("paired_by_position", message)


def _check_labels(labels: Mapping[str, tuple[str, LabelCounts]], outline: Outline, findings: Findings) -> None:
    for model, (file, counts) in labels.items():
        commonest = [label for label, _ in counts.invalid.most_common()]
        if commonest and not counts.valid:
            fault = f"No prediction of {quoted(model)} is a class: it has {listed(commonest, 5)}"
            remedy = (
                "Rename them with `map`, or pick the label out of longer text with `extract`. "
                "If these are classes that no row has, list all in `classes`."
            )
            findings.problems.append(Problem(f"{fault}, and the classes are {listed(outline.classes)}.", remedy, file))
        elif commonest:
            message = plural(
                counts.invalid.total(),
                "{n} label that {model} predicted is no class, and counted as wrong: {labels}.",
                "{n} labels that {model} predicted are no class, and counted as wrong: {labels}.",
                model=model,
                labels=listed(commonest, 5),
            )
            if outline.label_sets:
                message = phrase(
                    "{invalid} That lowers accuracy and per-row averages; Hamming loss and averages over labels pass "
                    "them over.",
                    invalid=message,
                )
            findings.notice("invalid_predictions", message, model)
        if counts.missing:
            message = plural(
                counts.missing,
                "{n} prediction of {model} is missing, and counted as wrong.",
                "{n} predictions of {model} are missing, and counted as wrong.",
                model=model,
            )
            findings.notice("missing_predictions", message, model)


def _mention_other_split_counts(spec: Spec, outline: Outline, findings: Findings) -> None:
    """A job that lost a fold's file leaves no other trace, where the dataset's rows went with it."""
    found: dict[str, float] = {"repeats": len(outline.splits)}
    if "folds" in scheme_of(spec).keys:
        found = {"repeats": outline.repeats, "folds": len(outline.splits) / max(outline.repeats, 1)}
    for key, count in found.items():
        if (
            outline.splits
            and key in spec.validation.model_fields_set
            and (asked := getattr(spec.validation, key)) != count
        ):
            message = phrase("`validation.{key}` is {asked}, but the files hold {found}. Check that none was lost.")
            findings.notice("split_count", message.given(key=key, asked=asked, found=f"{count:g}"))
