"""Trained models' prediction files, kept under a key of all that they depend on."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from importlib import import_module, metadata
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from evalreport.estimators.fitting import Examples
from evalreport.estimators.recipes import TRUSTED, Recipe
from evalreport.files import write_whole
from evalreport.schemes.splits import Split


class Stored(BaseModel):
    """What one model's training on one dataset left in the folder."""

    file: str
    sha256: str
    # The model's keys that its columns fill: `predicted`, `probability`, `score`.
    outputs: list[str]
    warnings: list[str]


def data_key(
    task: str, examples: Examples, splits: Sequence[Split], ids_csv: bytes, split_columns: Sequence[str]
) -> str:
    digest = hashlib.sha256(ids_csv + repr((task, examples.classes, examples.noise, split_columns)).encode())
    arrays = [examples.features, examples.is_text, examples.target, examples.weight]
    for array in (*arrays, *(rows.astype(np.int64) for split in splits for rows in (split.train, split.test))):
        digest.update(b"none" if array is None else repr(array.shape).encode() + array.tobytes())
    digest.update(repr([split.name for split in splits]).encode())
    return digest.hexdigest()


def work_key(data: str, recipe: Recipe) -> str | None:
    """None where it can't be known that the work is unchanged: for the user's own code, or objects in `params`."""
    if recipe.library not in TRUSTED:
        return None
    try:
        json.dumps(recipe.params)
    except TypeError:
        return None
    versions = [import_module(library).__version__ for library in ("sklearn", recipe.library)]
    return hashlib.sha256(repr((data, recipe, versions, metadata.version("evalreport"))).encode()).hexdigest()[:32]


def recall(folder: Path, key: str | None) -> Stored | None:
    """The earlier result of this work, if its file is still as it was written."""
    if key is None:
        return None
    try:
        stored = Stored.model_validate_json((folder / f".{key}.json").read_bytes())
        return stored if hashlib.sha256((folder / stored.file).read_bytes()).hexdigest() == stored.sha256 else None
    except (OSError, ValidationError):
        return None


def store(
    folder: Path, key: str | None, title: str, content: bytes, outputs: Iterable[str], warnings: Iterable[str]
) -> Stored:
    sha256, stem = hashlib.sha256(content).hexdigest(), re.sub(r"[^\w-]+", "_", title)[:60]
    stored = Stored(file=f"{stem}-{sha256[:12]}.csv", sha256=sha256, outputs=list(outputs), warnings=list(warnings))
    write_whole(folder / stored.file, content)
    if key:
        write_whole(folder / f".{key}.json", stored.model_dump_json().encode())
    return stored
