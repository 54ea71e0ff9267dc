"""Rendered scenarios, shared between tests because drawing is slow."""

import html
import re
from functools import cache

from evalreport.report import render
from tests.report.scenarios import scenario, with_look

# The scenarios that are rendered for only some of their sections.
_SECTIONS = {
    "twelve models": ["comparison", "pr", "slices"],
    "twenty models": ["comparison", "roc"],
    "twins": ["comparison", "pr"],
    "rare": ["pr", "decisions"],
    "twelve rows": ["comparison", "pr", "slices"],
    "no intervals": ["comparison", "slices", "methods"],
    "weak region": ["gates", "slices"],
    "fixed folds": ["validation", "methods"],
    "fixed bootstrap": ["validation", "methods"],
    "k-fold": ["roc", "validation", "methods"],
    "repeated hold-out": ["methods"],
    "out-of-bag": ["validation", "methods"],
    "history": ["gates", "trend"],
    "datasets": ["comparison", "validation", "methods"],
    "two by two": ["validation"],
    "hostile": ["comparison", "validation", "slices", "methods"],
    "hundred classes": ["decisions", "classes"],
}


@cache
def report(name):
    return render(with_look(scenario(name), sections=_SECTIONS.get(name)))


def words(page):
    """What a reader sees, on one line."""
    body = re.sub(r"<(style|script)\b.*?</\1>|<wbr>|</?b>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def sections(page):
    return re.findall(r'<section id="(\w+)">', page)[1:]
