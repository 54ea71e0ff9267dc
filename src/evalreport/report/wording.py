"""The verdict and what to watch, as plain sentences for the report, the terminal and the summary."""

from collections.abc import Iterable

from jinja2 import Environment

from evalreport.report.environment import environment
from evalreport.report.review import Review
from evalreport.report.verdict import Finding, verdict_findings
from evalreport.report.watch import watch_findings
from evalreport.results import Results


def verdict_sentences(results: Results) -> list[str]:
    """Who leads on the primary metric, and how surely. The first entry is the headline."""
    return word_verdict(Review(results), environment())


def watch_list(results: Results) -> list[str]:
    """What could make the verdict wrong, the engine's warnings included."""
    return word_watch(Review(results), environment())


def word_verdict(review: Review, templates: Environment) -> list[str]:
    return _word(verdict_findings(review), review, templates, "sentences/verdict.txt")


def word_watch(review: Review, templates: Environment) -> list[str]:
    return _word(watch_findings(review), review, templates, "sentences/watch.txt")


def _word(findings: Iterable[Finding], review: Review, templates: Environment, name: str) -> list[str]:
    macros = templates.get_template(name).make_module({"review": review, "results": review.results})
    sentences = []
    for finding in findings:
        text = getattr(macros, finding.kind)(**finding.facts)
        place = f"{finding.dataset}: " if finding.dataset and len(review.datasets) > 1 else ""
        sentences.append(place + " ".join(text.split()))
    return sentences
