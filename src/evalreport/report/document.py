"""Results as a page: one set of templates, rendered once for the screen and once for print."""

import gc
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from gettext import NullTranslations
from typing import Literal

from evalreport.drawing.review import Review
from evalreport.messages import speaking
from evalreport.progress import Progress, silent
from evalreport.report.environment import closed_up, environment
from evalreport.report.figure_files import figure_files
from evalreport.report.gallery import Gallery
from evalreport.report.languages import language_of, translated
from evalreport.report.pdf import write_pdf
from evalreport.report.template_faults import blaming_templates, refuse_fetches, unused_templates
from evalreport.report.toolkit import equip
from evalreport.report.wording import word_verdict, word_watch
from evalreport.results import Results
from evalreport.sections import sections_of

Medium = Literal["screen", "print"]

# The rows of a long table. Each costs the PDF engine several milliseconds.
_ROW_LIMITS: dict[Medium, int] = {"screen": 300, "print": 48}
# Control characters, and those that would reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def _drawing() -> Iterator[None]:
    """One report at a time, since matplotlib's settings and WeasyPrint's log belong to the whole process.

    The collector is paused: layout makes millions of objects that stay in use, and searching them takes a fifth of
    the time.
    """
    with _ONE_AT_A_TIME:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


class Report:
    def __init__(self, results: Results, progress: Progress = silent, language: NullTranslations | None = None) -> None:
        self._language = language or language_of(results.look)
        with speaking(self._language):
            self._prepare(translated(results), progress)

    def _prepare(self, results: Results, progress: Progress) -> None:
        refuse_fetches(results.look)
        self._results, self._progress = results, progress
        self._sections = sections_of(results)
        self._templates = environment(results.look.templates, prose=True)
        self._review = review = Review(results)
        with blaming_templates(results.look):
            verdict, watch = word_verdict(review, self._templates), word_watch(review, self._templates)
        self._gallery = Gallery()
        equip(self._templates, review, self._gallery)
        self._output: dict[str, object] = {}
        self._templates.globals.update(sections=self._sections, verdict=verdict, watch=watch, output=self._output)
        with _drawing():
            self.html = self._page("screen", progress)
        # `pdf` adds those about fonts.
        self.warnings: tuple[str, ...] = tuple(unused_templates(results.look))

    def pdf(self, results_json: bytes) -> bytes:
        """The report as PDF/A-3b, with the spec and `results_json` attached."""
        self._progress("Laying out the PDF", 0, 1)
        with _drawing(), speaking(self._language):
            document, warnings = write_pdf(self._page("print", silent), self._results, results_json)
        self._progress("Laying out the PDF", 1, 1)
        self.warnings = tuple(dict.fromkeys((*self.warnings, *warnings)))
        return document

    def figures(self) -> dict[str, bytes]:
        """Each of the page's figures with its key, as SVG and PNG, by file name."""
        with _drawing(), speaking(self._language):
            files, warnings = figure_files(self._gallery.orders.values(), self._review)
        self.warnings = (*self.warnings, *warnings)
        return files

    def _page(self, medium: Medium, progress: Progress) -> str:
        # Imported macros keep the globals that they first saw, so what changes between renderings is held in one.
        detailed = self._review.detailed
        # On paper, of three or more datasets one stands for all in the figures.
        pictured = self._review.pictured if medium == "print" and len(self._review.datasets) > 2 else detailed
        self._output.update(medium=medium, row_limit=_ROW_LIMITS[medium], pictured=pictured)
        with blaming_templates(self._results.look):
            template = self._templates.get_template("report.html")
            page = template.render(self._output, each_section=self._each_section(progress))
        return _UNPRINTABLE.sub("\ufffd", closed_up(page))

    def _each_section(self, progress: Progress) -> Iterator[str]:
        for done, section in enumerate(self._sections):
            progress("Drawing the report", done, len(self._sections))
            yield section
        progress("Drawing the report", len(self._sections), len(self._sections))
