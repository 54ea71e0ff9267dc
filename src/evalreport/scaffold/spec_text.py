"""A proposal as commented YAML."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evalreport.inputs.columns.times import seconds_of
from evalreport.label_matching import naturally
from evalreport.scaffold import names
from evalreport.scaffold.profiles import FileProfile, Profile, sampled
from evalreport.scaffold.proposal import Proposal, ProposedModel
from evalreport.scaffold.row_layout import runs_column

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*")
_KEYWORDS = ("null", "true", "false", "yes", "no", "on", "off")
_COMMENT_COLUMN = 34
_MEANINGS = {
    "predicted": "what the model predicted",
    "probability": "probabilities; of the positive class, if one column",
    "score": "higher means more likely",
    "predicted_probability": "the probability of the predicted class",
}
_MOST_SLICE_VALUES = 12


def as_yaml(proposal: Proposal) -> str:
    lines = [
        "# Proposed by `evalreport init`. Check each line marked as a guess, then use `evalreport run`.",
        "title: Model review",
        _guess(f"task: {proposal.target.task}", "binary, multiclass, multilabel, regression or clustering"),
    ]
    if proposal.positive:
        label, reason = proposal.positive
        others = [_text(other) for other in proposal.target.classes if other != label]
        lines.append(
            _guess(f"positive: {_text(label)}", reason + "".join(f"; the other is {other}" for other in others))
        )
    in_lists = any(output.columns[0].matrix is not None for model in proposal.models for output in model.outputs)
    classes = naturally(proposal.target.classes)
    if proposal.target.numbered or (in_lists and classes != tuple(map(str, range(len(classes))))):
        lines.append(_guess(f"classes: [{', '.join(map(_text, classes))}]", "in the order of the numbers in each list"))
    lines += ["", "datasets:", *_dataset(proposal), "", "models:"]
    lines += [line for model in proposal.models for line in _model(proposal, model)]
    if splitting := proposal.splitting:
        lines += [
            "",
            "validation:",
            _guess(f"  scheme: {splitting.scheme}", "holdout, kfold or bootstrap"),
            _guess(f"  split: {_texts(splitting.columns)}", "names the split that each prediction was tested in"),
        ]
    lines += ["", "# `evalreport metrics` lists what `metrics: [...]` can hold. The first decides the verdict."]
    if slices := [c.name for c in proposal.spare if c.numbers is None and 1 < len(c.labels) <= _MOST_SLICE_VALUES]:
        lines.append(f"# slices: [{', '.join(map(_text, slices[:4]))}]")
    return "\n".join(lines) + "\n"


def _dataset(proposal: Proposal) -> Iterator[str]:
    dataset, target = proposal.dataset, proposal.target
    yield f"  {_text(dataset.stem)}:"
    yield from _file(dataset)
    if dataset in proposal.ids:
        yield _guess(f"    id: {_texts(proposal.ids[dataset])}", "tells the rows apart")
    elif any(model.file is not dataset for model in proposal.models):
        yield "    # No `id` column was found, so the files' rows are paired by position."
    if target.columns:
        rivals = f"; it could also be {' or '.join(map(_text, target.rivals[:3]))}" if target.rivals else ""
        yield _guess(f"    target: {_texts([column.name for column in target.columns])}", f"the true values{rivals}")
    times = (column for column in dataset.columns if column.labels.total() == len(sampled(dataset.table)))
    if target.task != "clustering" and not proposal.splitting and (time := next(filter(_is_time, times), None)):
        yield _guess(f"    time: {_text(time.name)}", "neighbours in time are alike, so intervals draw blocks of it")
    if target.separator:
        yield _guess(f"    label_separator: {_text(target.separator)}", "parts the labels of a row")
    if target.task == "clustering" and (features := [c.name for c in proposal.spare if c.numbers is not None]):
        yield _guess(f"    features: [{', '.join(map(_text, features))}]", "what was clustered")
    for column, value in proposal.where.items():
        yield _guess(f"    where: {{{_text(column)}: {_text(value)}}}", "the test rows")


def _is_time(column: Profile) -> bool:
    """Of dates with enough different values for blocks. A date of birth is a feature."""
    is_dated = len(column.labels) >= 8 and not column.is_list and not np.isnan(seconds_of(list(column.labels))).any()
    return is_dated and column.named(names.TIME) and "birth" not in column.words


def _model(proposal: Proposal, model: ProposedModel) -> Iterator[str]:
    yield f"  {_text(model.name)}:"
    if model.file is not proposal.dataset:
        yield from _file(model.file)
        if (own := proposal.ids.get(model.file, ())) != proposal.ids.get(proposal.dataset, ()):
            yield _guess(f"    id: {_texts(own)}", "holds the dataset's ids")
    if model.apparent:
        yield _guess(f"    apparent: {_text(model.apparent.path)}", "from the model trained on all rows")
    if model.where:
        yield _guess(f"    where: {_value(dict([model.where]))}", "this model's lines")
    if model.file in proposal.ids and (runs := runs_column(model.file)):
        yield _guess(f"    runs: {_text(runs.name)}", "names each run on the same rows")
    for output in model.outputs:
        yield _guess(f"    {output.key}: {_value(output.value)}", _MEANINGS[output.key])
        if output.relabel:
            yield _guess(f"    {output.relabel[0]}: {_value(output.relabel[1])}", "turns its text into the classes")


def _file(file: FileProfile) -> Iterator[str]:
    yield f"    path: {_text(file.path)}"
    if file.options.encoding:
        yield f"    encoding: {_text(file.options.encoding)}"
    if file.options.columns:
        yield _guess(f"    columns: [{', '.join(file.options.columns)}]", "the file has no header")


def _value(value: str | Mapping[str, str]) -> str:
    if isinstance(value, str):
        return _text(value)
    return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items()) + "}"


def _guess(line: str, meaning: str) -> str:
    return f"{line + '  ':{_COMMENT_COLUMN}}# guess: {meaning}"


def _texts(values: Sequence[str]) -> str:
    return _text(values[0]) if len(values) == 1 else f"[{', '.join(map(_text, values))}]"


def _text(value: str) -> str:
    """A scalar that any YAML reader takes as this very text, on one line, and that holds no `${variable}`."""
    if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("${", "$${")
    return '"' + "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in escaped) + '"'
