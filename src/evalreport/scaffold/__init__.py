"""A first spec, proposed from the user's files."""

from collections.abc import Sequence
from pathlib import Path

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.scaffold.profiles import read_profiles
from evalreport.scaffold.proposal import propose
from evalreport.scaffold.spec_text import as_yaml
from evalreport.scaffold.targets import PROPOSED_TASKS

__all__ = ["propose_spec"]


def propose_spec(
    files: Sequence[Path],
    folder: Path,
    encoding: str | None = None,
    target: Sequence[str] = (),
    task: str | None = None,
) -> str:
    """The text of a short commented spec that will be kept in `folder`, with every guess marked."""
    if task is not None and task not in PROPOSED_TASKS:
        remedy = (
            did_you_mean(task, PROPOSED_TASKS) or f"Choose from {', '.join(PROPOSED_TASKS)}, or write the spec by hand."
        )
        raise Refusal(Problem(f"--task {task!r} is none that `init` proposes.", remedy))
    return as_yaml(propose(read_profiles(files, folder, encoding), target, task))
