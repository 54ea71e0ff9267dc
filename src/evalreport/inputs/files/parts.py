"""One file, here or at a URL, and its bytes."""

import bz2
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

import pyarrow as pa

from evalreport.errors import Failure, Problem, Refusal
from evalreport.inputs.arrays import arrow_file
from evalreport.inputs.findings import quoted
from evalreport.spec.credentials import without_credentials

PARQUET = (".parquet", ".parq", ".pq")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_OPTIONS: dict[str, dict[str, Any]] = {
    # Proxies and ~/.netrc, as other command-line tools use them.
    **{scheme: {"client_kwargs": {"trust_env": True}} for scheme in ("http", "https")},
    # To fetch in pieces, s3fs would first ask for each file's size.
    "s3": {"max_concurrency": 1},
}
_EXTRAS = {"http": "http", "https": "http", "s3": "s3", "gs": "gcs", "gcs": "gcs"}


@dataclass(frozen=True)
class Part:
    """One file of a source."""

    # For messages and results: as the spec names it, without credentials.
    name: str
    location: str
    # The columns that Spark and Hive keep in folder names, as in `fold=3/part-0.parquet`.
    constants: tuple[tuple[str, str], ...] = ()
    # The neighbouring row groups to read of a Parquet file, if not all.
    row_groups: tuple[int, ...] | None = None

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
        path = re.split(r"[?#]", self.location)[0] if is_url(self.location) else self.location
        return PurePosixPath(path.lower()).suffixes

    def fetch(self) -> bytes | None:
        """The file as stored; None for a plain local file, which need not be held in memory whole."""
        with reaching(self.name, self.location):
            if is_url(self.location):
                filesystem, path = filesystem_of(self.location)
                return bytes(filesystem.cat_file(path))
            return Path(self.location).read_bytes() if self.compression else None

    def sha256(self, fetched: bytes | None) -> str:
        """Of the whole file. Where it is read in pieces, only the first takes the time."""
        if self.row_groups and self.row_groups[0]:
            return ""
        if fetched is not None:
            return hashlib.sha256(fetched).hexdigest()
        digest = hashlib.sha256()
        with reaching(self.name, self.location), Path(self.location).open("rb") as file:
            # In large blocks, since this runs beside the parser and each block waits for the interpreter's lock.
            while block := file.read(1 << 22):
                digest.update(block)
        return digest.hexdigest()

    def open(self, fetched: bytes | None) -> Any:
        """The content as a seekable Arrow file."""
        if fetched is None:
            with reaching(self.name, self.location):
                return pa.OSFile(self.location)
        try:
            return arrow_file(_unpacked(fetched, self.compression))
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


def is_data(steps: tuple[str, ...]) -> bool:
    """Writers mark their own files (`_SUCCESS`, `.crc`, `_temporary/`, Excel's `~$` lock) by the first letter."""
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in steps)


def is_url(source: str) -> bool:
    return "://" in source


def filesystem_of(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    filesystem, path = url_to_fs(url, **_OPTIONS.get(url.partition("://")[0], {}))
    # fsspec shares file systems within a process, and they would answer from the listings of an earlier run.
    filesystem.invalidate_cache()
    return filesystem, path


@contextmanager
def reaching(name: str, location: str) -> Iterator[None]:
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
        remedy = "Check the address, and the credentials in the environment." if is_url(location) else ""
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
            members = [name for name in archive.namelist() if is_data(tuple(name.split("/"))) and name[-1] != "/"]
            if len(members) != 1:
                raise ValueError(f"it holds {len(members)} files, and must hold one")
            return archive.read(members[0])
    return stored
