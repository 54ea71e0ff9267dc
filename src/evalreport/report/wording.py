"""The verdict and what to watch, as plain sentences for the report, the terminal and the summary."""

from collections.abc import Iterable

from jinja2 import Environment

from evalreport.drawing.review import Review
from evalreport.messages import say
from evalreport.report.environment import closed_up, environment
from evalreport.report.languages import translated
from evalreport.report.verdict import Finding, verdict_findings
from evalreport.report.watch import watch_findings
from evalreport.results import Results


def verdict_sentences(results: Results) -> list[str]:
    """Who leads on the primary metric, and how surely. The first entry is the headline."""
    return word_verdict(Review(translated(results)), environment(prose=True))


def watch_list(results: Results) -> list[str]:
    """What could make the verdict wrong, the engine's warnings included."""
    return word_watch(Review(translated(results)), environment(prose=True))


def word_verdict(review: Review, templates: Environment) -> list[str]:
    return _word(verdict_findings(review), review, templates, "sentences/verdict.txt")


def word_watch(review: Review, templates: Environment) -> list[str]:
    return _word(watch_findings(review), review, templates, "sentences/watch.txt")


def _word(findings: Iterable[Finding], review: Review, templates: Environment, name: str) -> list[str]:
    templates.filters["label"] = review.label
    context = {"review": review, "results": review.results}
    # A team's own file may be older than some kinds of finding.
    own, built_in = (templates.get_template(each).make_module(context) for each in (name, f"default/{name}"))
    sentences = []
    for finding in findings:
        macro = getattr(own if hasattr(own, finding.kind) else built_in, finding.kind)
        text = " ".join(closed_up(macro(**finding.facts)).split())
        placed = finding.dataset and len(review.datasets) > 1
        sentences.append(say("{place}: {sentence}", place=finding.dataset or "", sentence=text) if placed else text)
    return sentences
