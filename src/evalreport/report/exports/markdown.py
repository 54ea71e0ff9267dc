"""summary.md: the first page in brief, for a pull request or a chat."""

import re

from evalreport.drawing.review import Review
from evalreport.report.environment import environment
from evalreport.report.exports.digest import failed_gates, gate_tally, leaderboards
from evalreport.report.wording import verdict_sentences, watch_list
from evalreport.results import Results

# What is markup anywhere, an underscore that is not inside a word, and what starts a list.
_MARKUP = re.compile(r"[\\`*\[\]<>|#~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?![0-9])")


def summary_md(results: Results) -> str:
    review = Review(results)
    templates = environment()
    templates.filters["text"] = _as_text
    return templates.get_template("exports/summary.md").render(
        results=results,
        level=review.level,
        verdict=verdict_sentences(results),
        gate_tally=gate_tally(results),
        failed_gates=failed_gates(results),
        boards=leaderboards(review, most_metrics=8),
        watch=watch_list(results),
    )


def _as_text(text: str) -> str:
    line = " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split())
    return re.sub(r"^([0-9]+)([.)] )", r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
