"""The files behind a source, and their bytes."""

import bz2
import glob
import gzip
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from evalreport.errors import Failure, Problem, Refusal, did_you_mean
from evalreport.inputs.findings import quoted
from evalreport.inputs.labels import natural_key
from evalreport.spec.credentials import without_credentials

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_WILDCARD = re.compile(r"[*?[]")
_EXTRAS = {"http": "http", "https": "http", "s3": "s3", "gs": "gcs", "gcs": "gcs"}


@dataclass(frozen=True)
class Part:
    """One file of a source."""

    # For messages and results: as the spec names it, without credentials.
    name: str
    location: str
    # The columns that Spark and Hive keep in folder names, as in `fold=3/part-0.parquet`.
    constants: tuple[tuple[str, str], ...] = ()

    def __repr__(self) -> str:
        return f"Part({self.name!r})"

    @property
    def compression(self) -> str | None:
        return next((suffix for suffix in self._suffixes[-1:] if suffix in _COMPRESSED), None)

    @property
    def format(self) -> str:
        """The file's ending, before that of any compression."""
        return "".join(self._suffixes[: -1 if self.compression else None][-1:])

    @property
    def _suffixes(self) -> list[str]:
        path = re.split(r"[?#]", self.location)[0] if _is_url(self.location) else self.location
        return PurePosixPath(path.lower()).suffixes

    def open(self) -> tuple[Any, str]:
        """The content as a seekable Arrow file, and the SHA-256 of the file as stored."""
        with _reaching(self.name, self.location):
            if _is_url(self.location):
                filesystem, path = _filesystem(self.location)
                stored = filesystem.cat_file(path)
            elif self.compression:
                stored = Path(self.location).read_bytes()
            else:
                with Path(self.location).open("rb") as file:
                    return pa.OSFile(self.location), hashlib.file_digest(file, "sha256").hexdigest()
        try:
            return pa.BufferReader(_unpacked(stored, self.compression)), hashlib.sha256(stored).hexdigest()
        except (OSError, EOFError, ValueError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            message = f"This can't be unpacked as a {self.compression} file: {error}."
            raise Refusal(Problem(message, "Check that it was written to its end.", self.name)) from None

    def utf8(self, content: bytes, encoding: str | None) -> bytes:
        """The text of this file as UTF-8 without a byte order mark."""
        try:
            if encoding is None and content.isascii():
                return content
            return content.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
        except LookupError:
            message, line = f"There is no text encoding named {quoted(str(encoding))}.", None
        except UnicodeError as error:
            message = f"This is not {encoding or 'UTF-8'} text."
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        remedy = "Set `encoding` to the one it was saved in (such as cp1252, gbk or utf-16), or save it as UTF-8."
        raise Refusal(Problem(message, remedy, self.name, line))


def shown_name(source: str | Path) -> str:
    return without_credentials(str(source))


def find_parts(source: str | Path, folder: Path) -> list[Part]:
    """The files that a path, glob, folder or URL stands for, in natural order."""
    source, name = str(source), shown_name(source)
    with _reaching(name, source):
        parts = _remote_parts(source) if _is_url(source) else _local_parts(source, folder)
    if not parts:
        raise Refusal(Problem("No file is there.", "Check the path: it is relative to the spec's folder.", name))
    return sorted(parts, key=lambda part: natural_key(part.name))


def _local_parts(source: str, folder: Path) -> list[Part]:
    path = folder / Path(source).expanduser()
    if path.is_file():
        return [Part(source, str(path))]
    if path.is_dir():
        found = [str(Path(source) / file.relative_to(path)) for file in path.rglob("*")]
    elif _WILDCARD.search(source):
        found = glob.glob(str(Path(source).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        found += [
            str(Path(name) / file.relative_to(folder / name)) for name in found for file in (folder / name).rglob("*")
        ]
    else:
        near = did_you_mean(path.name, (file.name for file in path.parent.glob("*")))
        raise Refusal(Problem("There is no such file.", near or "Paths are relative to the spec's folder.", source))
    depth = _fixed_depth(Path(source).parts if path.is_dir() else Path(source).expanduser().parts, path.is_dir())
    files = {name: folder / Path(name).expanduser() for name in found}
    return [
        Part(name, str(file), _constants(Path(name).parts))
        for name, file in files.items()
        if file.is_file() and _is_data(Path(name).parts[depth:])
    ]


def _remote_parts(url: str) -> list[Part]:
    scheme = url.partition("://")[0]
    filesystem, path = _filesystem(url)
    # A web server lists no folders, and the `?` of its URLs is no wildcard.
    if scheme in ("http", "https") or filesystem.isfile(path):
        return [Part(shown_name(url), url)]
    literal = not _WILDCARD.search(path)
    found = filesystem.find(path) if literal else filesystem.expand_path(path, recursive=True)
    depth, root = _fixed_depth(PurePosixPath(path).parts, literal), url.removesuffix("/").removesuffix(path)
    locations = {
        name: root + name if root != url.removesuffix("/") else filesystem.unstrip_protocol(name) for name in found
    }
    return [
        Part(shown_name(location), location, _constants(PurePosixPath(name).parts))
        for name, location in locations.items()
        if _is_data(PurePosixPath(name).parts[depth:]) and (literal or filesystem.isfile(name))
    ]


def _fixed_depth(steps: tuple[str, ...], literal: bool) -> int:
    """How many steps of a path the user spelt out. Only below them are hidden files passed over."""
    return len(steps) if literal else next(at for at, step in enumerate(steps) if _WILDCARD.search(step))


def _is_data(steps: tuple[str, ...]) -> bool:
    """Writers mark their own files (`_SUCCESS`, `.crc`, `_temporary/`, Excel's `~$` lock) by the first letter."""
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in steps)


def _constants(steps: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    pairs = (unquote(step).partition("=") for step in steps[:-1])
    return tuple((key, value.replace("__HIVE_DEFAULT_PARTITION__", "")) for key, equals, value in pairs if equals)


def _is_url(source: str) -> bool:
    return "://" in source


def _filesystem(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    # trust_env: proxies and ~/.netrc, as other command-line tools use them.
    options = {"client_kwargs": {"trust_env": True}} if url.startswith(("http://", "https://")) else {}
    filesystem, path = url_to_fs(url, **options)
    return filesystem, path


@contextmanager
def _reaching(name: str, location: str) -> Iterator[None]:
    """Turn a file that can't be had into a refusal, never quoting a library's message, which may hold the URL."""
    try:
        yield
    except Refusal:
        raise
    except ImportError:
        extra = _EXTRAS.get(location.partition("://")[0])
        package = f"evalreport[{extra}]" if extra else "the fsspec package for this kind of URL"
        raise Failure(f"{name}: To read this URL, install {package}.") from None
    except Exception as error:  # Each fsspec backend raises errors of its own.
        status = getattr(error, "status", None) or getattr(error.__cause__, "status", None)
        reason = f"HTTP {status}" if status else type(error).__name__
        if isinstance(error, FileNotFoundError) and not status:
            reason = "it was not found"
        remedy = "Check the address, and the credentials in the environment." if _is_url(location) else ""
        reason = reason if remedy else getattr(error, "strerror", None) or reason
        raise Refusal(Problem(f"This can't be read: {reason}.", remedy, name)) from None


def _unpacked(stored: bytes, compression: str | None) -> bytes:
    match compression:
        case ".gz":
            return gzip.decompress(stored)
        case ".bz2":
            return bz2.decompress(stored)
        case ".xz":
            return lzma.decompress(stored)
        case ".zst":
            return bytes(pa.CompressedInputStream(pa.BufferReader(stored), "zstd").read())
        case ".zip":
            archive = zipfile.ZipFile(io.BytesIO(stored))
            members = [name for name in archive.namelist() if _is_data(tuple(name.split("/"))) and name[-1] != "/"]
            if len(members) != 1:
                raise ValueError(f"it holds {len(members)} files, and must hold one")
            return archive.read(members[0])
    return stored
