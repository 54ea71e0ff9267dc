"""The files that a path, glob, folder or URL stands for."""

import glob
import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.files.parts import Part, filesystem_of, is_data, is_url, reaching, shown_name
from evalreport.inputs.labels import natural_key

_WILDCARD = re.compile(r"[*?[]")


def find_parts(source: str | Path, folder: Path) -> list[Part]:
    """In natural order."""
    source, name = str(source), shown_name(source)
    with reaching(name, source):
        parts = _remote_parts(source) if is_url(source) else _local_parts(source, folder)
    if not parts:
        remedy = "Check the address." if is_url(source) else "Check the path: it is relative to the spec's folder."
        raise Refusal(Problem("No file is there.", remedy, name))
    return sorted(parts, key=lambda part: natural_key(part.name))


def _local_parts(source: str, folder: Path) -> list[Part]:
    given = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises for a file named ~x)
    if (folder / given).is_file():
        return [Part(source, str(folder / given))]
    if literal := (folder / given).is_dir():
        found = [given]
    elif _WILDCARD.search(source):
        found = list(map(Path, glob.glob(str(given), root_dir=folder, recursive=True)))  # noqa: PTH207
    else:
        near = did_you_mean(given.name, (file.name for file in (folder / given).parent.glob("*")))
        raise Refusal(Problem("There is no such file.", near or "Paths are relative to the spec's folder.", source))
    below = (name / file.relative_to(folder / name) for name in found for file in (folder / name).rglob("*"))
    depth = _fixed_depth(given.parts, literal)
    return [
        Part(str(name), str(folder / name), _constants(name.parts))
        for name in {*found, *below}
        if (folder / name).is_file() and is_data(name.parts[depth:])
    ]


def _remote_parts(url: str) -> list[Part]:
    scheme = url.partition("://")[0]
    filesystem, path = filesystem_of(url)
    # A web server lists no folders, and the `?` of its URLs is no wildcard.
    if scheme in ("http", "https") or filesystem.isfile(path):
        return [Part(shown_name(url), url)]
    literal = not _WILDCARD.search(path)
    found = filesystem.find(path) if literal else filesystem.expand_path(path, recursive=True)
    depth, stem = _fixed_depth(PurePosixPath(path).parts, literal), url.removesuffix("/")
    # Some filesystems' paths leave out the host, which the URL of each part must keep.
    root = stem.removesuffix(path) if stem.endswith(path) else f"{scheme}://"
    locations = {name: root + name for name in found}
    return [
        Part(shown_name(location), location, _constants(PurePosixPath(name).parts))
        for name, location in locations.items()
        if is_data(PurePosixPath(name).parts[depth:]) and (literal or filesystem.isfile(name))
    ]


def _fixed_depth(steps: tuple[str, ...], literal: bool) -> int:
    """How many steps of a path the user spelt out. Only below them are hidden files passed over."""
    return len(steps) if literal else next(at for at, step in enumerate(steps) if _WILDCARD.search(step))


def _constants(steps: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    pairs = (unquote(step).partition("=") for step in steps[:-1])
    return tuple((key, value.replace("__HIVE_DEFAULT_PARTITION__", "")) for key, equals, value in pairs if equals)
