"""The page as PDF/A-3b, with the spec and the results attached."""

import contextlib
import io
import logging
import re
from collections.abc import Iterator
from datetime import datetime
from types import ModuleType
from typing import Any

from evalreport.errors import Failure
from evalreport.report.columns import with_column_widths
from evalreport.report.template_faults import unloadable
from evalreport.results import Results

_NO_PANGO = (
    "The PDF needs the Pango library, which could not be loaded. Install it, or leave pdf out of --format.\n"
    "Debian, Ubuntu: apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0\n"
    "macOS: brew install pango, then export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib\n"
    "Windows: install MSYS2 in its usual folder, and in its shell run pacman -S mingw-w64-x86_64-pango"
)
_CJK = re.compile("[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")


def write_pdf(html: str, results: Results, results_json: bytes) -> tuple[bytes, list[str]]:
    """The file, and warnings about it."""
    weasyprint = _engine()
    created = datetime.fromisoformat(results.provenance.created)
    files = {"results.json": results_json, "spec.yaml": results.provenance.spec.encode()}
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    attachments = [
        weasyprint.Attachment(
            file_obj=io.BytesIO(content), name=name, created=created, modified=created, relationship="Source"
        )
        for name, content in files.items()
    ]
    # WeasyPrint would rather break a word anywhere than go back to a <wbr>.
    html = with_column_widths(html).replace("<wbr>", "\u200b")
    with _complaints() as log:
        page = weasyprint.HTML(string=html, url_fetcher=fetcher)
        document: bytes = page.write_pdf(pdf_variant="pdf/a-3b", attachments=attachments, finisher=_no_interpolation)
    # WeasyPrint leaves out what it can't load, and only logs that.
    if errors := [record.getMessage() for record in log if record.levelno >= logging.ERROR]:
        raise unloadable(results.look, errors[0]) or Failure(f"The PDF could not be drawn: {errors[0][:300]}")
    return document, _missing_fonts([record.getMessage() for record in log])


def _engine() -> ModuleType:
    try:
        # Without Pango, the import prints a banner.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        raise Failure(_NO_PANGO) from error
    engine: ModuleType = weasyprint
    return engine


def _no_interpolation(_: object, pdf: Any) -> None:
    """PDF/A forbids smoothed images, and WeasyPrint asks for them inside SVG whatever the style sheet says."""
    for item in pdf.objects:
        if "Interpolate" in getattr(item, "extra", {}):
            item.extra["Interpolate"] = "false"


@contextlib.contextmanager
def _complaints() -> Iterator[list[logging.LogRecord]]:
    records: list[logging.LogRecord] = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = records.append  # type: ignore[assignment,method-assign]
    logger = logging.getLogger("weasyprint")
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(handler)
    try:
        yield records
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagated


def _missing_fonts(messages: list[str]) -> list[str]:
    codes = (code for message in messages if ".notdef" in message for code in re.findall(r"U\+([0-9A-F]+)", message))
    letters = sorted({chr(int(code, 16)) for code in codes})
    packages: dict[str, list[str]] = {}
    for letter in letters:
        packages.setdefault("fonts-noto-cjk" if _CJK.match(letter) else "fonts-noto", []).append(letter)
    return [
        f"No installed font has {' '.join(missing[:5])}{' and others' if len(missing) > 5 else ''}, so the PDF shows "
        f"boxes in their place. Install one that does: on Debian or Ubuntu, the package {package}."
        for package, missing in packages.items()
    ]
