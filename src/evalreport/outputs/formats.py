"""The files that a run can write."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args
from zipfile import BadZipFile, ZipFile

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.spec.model import Format


@dataclass(frozen=True)
class Output:
    name: str
    # A pattern that tells our file, of any release, from another tool's of the same name.
    signature: bytes

    def is_ours(self, folder: Path) -> bool:
        return any(re.search(self.signature, part, re.DOTALL) for part in _parts(folder / self.name))


def _parts(path: Path) -> Iterator[bytes]:
    """Those in which a file's signature may be."""
    if path.suffix == ".xlsx":
        with suppress(BadZipFile, KeyError), ZipFile(path) as workbook:
            yield workbook.read("docProps/core.xml")
    else:
        content = path.read_bytes()
        yield from _pdf_streams(content) if content.startswith(b"%PDF") else [content]


def _pdf_streams(pdf: bytes) -> Iterator[bytes]:
    """The start of each compressed stream. One of them holds the name of the program that made the file."""
    for start in re.finditer(rb"(?<!end)stream\r?\n", pdf):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(memoryview(pdf)[start.end() :], 100_000)


OUTPUTS: Mapping[Format, Output] = {
    "html": Output("report.html", rb'<meta name="generator" content="evalreport"'),
    "pdf": Output("report.pdf", rb"CreatorTool\W+evalreport"),
    "json": Output("results.json", rb'\A(?=.*"provenance"\s*:).*"evalreport"\s*:'),
    "csv": Output("metrics.csv", rb"\A.{0,3}dataset,model,metric,class,slice,basis"),
    "md": Output("summary.md", rb"evalreport"),
    "junit": Output("junit.xml", rb'<testsuites name="evalreport"'),
    "errors": Output("errors.csv", rb"\A.{0,3}dataset,model,split,id,actual,predicted"),
    "xlsx": Output("report.xlsx", rb"Written by evalreport"),
}
# With `figures`, which is a folder.
FORMATS: tuple[Format, ...] = get_args(Format)
RESULTS = OUTPUTS["json"].name


def chosen_formats(names: str | Iterable[str]) -> list[Format]:
    """The formats of a list such as "html,pdf", and json, which is always written."""
    wanted = {name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)} - {""}
    if unknown := sorted(wanted.difference(FORMATS)):
        choices = f"The formats are {', '.join(FORMATS)}."
        raise Refusal(
            *(
                Problem(f"{name!r} is not a format.", f"{did_you_mean(name, FORMATS)} {choices}".strip())
                for name in unknown
            )
        )
    return [name for name in FORMATS if name in wanted or name == "json"]


def own_outputs(folder: Path) -> list[Format]:
    """The formats whose files in the folder evalreport wrote."""
    there = [kind for kind, output in OUTPUTS.items() if (folder / output.name).is_file()]
    ours = [kind for kind in there if OUTPUTS[kind].is_ours(folder)]
    # A team's own report.html may leave out our mark. Such a page is known by the results.json that holds its template.
    if "json" in ours and b'"report.html":' in (folder / RESULTS).read_bytes():
        return [kind for kind in there if kind in ours or kind in ("html", "pdf")]
    return ours
