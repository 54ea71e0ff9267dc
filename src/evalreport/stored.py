"""results.json, written and read back."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalreport.errors import Problem, Refusal
from evalreport.messages import Message, as_stored
from evalreport.results import FORMAT, Kind, Results, reworded


class NewerFormat(Refusal):
    """The file was written by a later release."""


def results_json(results: Results) -> bytes:
    return results.model_dump_json().encode() + b"\n"


def read_results(path: Path, kind: type[Kind]) -> Kind:
    """`kind` says which tables are read."""
    try:
        return kind.model_validate(read_versioned(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise _unreadable(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON object in a format that this release knows."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise Refusal(Problem(f"Can't be read: {error.strerror}.", "Check the path.", str(path))) from error
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, str(error)) from error
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise _unreadable(path, "it names no `format`")
    if version > FORMAT:
        message = f"This is format {version}, and this evalreport reads formats up to {FORMAT}."
        raise NewerFormat(Problem(message, "Upgrade evalreport.", str(path)))
    return dict(content)


def _unreadable(path: Path, reason: str) -> Refusal:
    message = f"This is damaged, or was not written by evalreport ({reason})."
    return Refusal(Problem(message, "Use the results.json of a finished run.", str(path)))


def with_messages(results: Kind) -> Kind:
    """With the code and arguments of each sentence, so that a stored run can be drawn in any language."""
    messages = {}

    def note(text: str) -> str:
        if isinstance(text, Message) and text not in messages:
            messages[str(text)] = as_stored(text)
        return text

    reworded(results, note)
    return results.model_copy(update={"messages": messages})
