"""Every word of a report goes through gettext."""

import base64
import html
import json
import re
from gettext import NullTranslations

import pytest

import evalreport
from evalreport.report.document import Report
from tests.examples import EXAMPLES, example
from tests.report.pages import words
from tests.report.scenarios import scenario

# The same in every language.
_UNTRANSLATED = "AP AUC BEP F1 FN FP FPR KS ROC TN TP UTC P R p k M G e results json metrics csv"


class Pseudo(NullTranslations):
    """Replaces each Latin letter outside a placeholder."""

    def gettext(self, message):
        return re.sub(r"(\{\w+\})|[A-Za-z]", lambda found: found[1] or "ж", message)

    def ngettext(self, one, many, n):
        return self.gettext(one if n == 1 else many)


def latin_words(text):
    return set(re.findall(r"[A-Za-z]+", text))


def users_words(results):
    """Whatever the spec or the data names."""
    kept = {"title": True, "models": True, "provenance": True, "look": {"author", "notes"}}
    names = [(data.name, data.classes, data.splits, [size.slice for size in data.slices]) for data in results.datasets]
    records = [
        results.model_dump(include=kept),
        names,
        [(row.cells, row.id) for row in getattr(results, "examples", [])],
    ]
    # A measure's name and column stand only in the spec.
    measures = re.search(r"(?ms)^measures:.*?(?=^\w|\Z)", results.provenance.spec)
    own = latin_words(measures[0] + measures[0].title()) if measures else set()
    return latin_words(" ".join(_texts(records))) | own


def _texts(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("spec", "role")] + [
            key for key, item in value.items() if isinstance(item, str) and key not in ("name", "title", "spec", "role")
        ]
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def shown(page):
    """The page's text, its attributes for screen readers, and the text in its figures. The spec is left out."""
    page = re.sub(r"<pre>.*?</pre>", "", page, flags=re.DOTALL)
    figures = (base64.b64decode(svg).decode() for svg in re.findall(r'image/svg\+xml;base64,([^"]+)', page))
    labels = [label for svg in figures for label in re.findall(r">([^<]+)</text>", svg)]
    return html.unescape(" ".join([words(page), *re.findall(r'(?:alt|aria-label|title)="([^"]*)"', page), *labels]))


@pytest.mark.parametrize("name", [*EXAMPLES, "mixed columns", "history", "one class"])
def test_a_report_holds_no_unmarked_english(name):
    results = example(name) if name in EXAMPLES else scenario(name)
    # By way of JSON, and without a team's own templates, whose words are theirs.
    stored = json.loads(results.model_dump_json())
    stored = evalreport.Results.model_validate(stored | {"look": stored["look"] | {"templates": {}, "logo": None}})
    found = latin_words(shown(Report(stored, language=Pseudo()).html))
    assert found - users_words(results) - latin_words(_UNTRANSLATED) == set()
