"""Adding a run to the history folder, and the page there that links every kept report."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from evalreport import history
from evalreport.drawing.review import Review
from evalreport.files import holding, staged
from evalreport.formatting import digits_for
from evalreport.outputs.formats import OUTPUTS
from evalreport.report.environment import closed_up, environment
from evalreport.report.exports.digest import gate_subject
from evalreport.report.languages import in_its_language
from evalreport.results import Results

INDEX = "index.html"
MOST_COLUMNS = 6
_SIGNATURE = b'<meta name="generator" content="evalreport">'


def keep_and_list(folder: Path, results: Results, files: Mapping[str, bytes]) -> tuple[list[Path], list[str]]:
    """Returns the paths written, and any warning."""
    entry, index = history.keep(folder, results, files), folder / INDEX
    # Listing under the lock means that whichever run writes the page last has seen every entry.
    with holding(folder):
        if index.exists() and _SIGNATURE not in index.read_bytes():
            return [entry], [f"{index} is not evalreport's page, so it was left. Move it to get a list of the runs."]
        with in_its_language(results) as worded:
            page = _page(history.entries(folder)[0], worded)
        with staged(folder, {INDEX: page.encode()}) as new:
            new[INDEX].replace(index)
    return [entry, index], []


def _page(entries: list[history.Entry], results: Results) -> str:
    review = Review(results)
    primary = review.primary
    every = list(product((dataset.name for dataset in review.tested), review.models))
    columns = every[:MOST_COLUMNS]
    runs = [
        {
            "entry": entry,
            "folder": entry.folder.name,
            "numbers": [entry.value(history.key_of(dataset, model, primary.name)) for dataset, model in columns],
            "failed": [(gate, gate_subject(gate)) for gate in entry.failed],
            "files": [output.name for output in OUTPUTS.values() if (entry.folder / output.name).exists()],
        }
        for entry in reversed(entries)
    ]
    digits = digits_for(view.record(model, primary.name) for view in review.datasets for model in review.models)
    template = environment(prose=True).get_template("exports/history.html")
    page = template.render(
        results=results, primary=primary, columns=columns, hidden=len(every) - len(columns), runs=runs, digits=digits
    )

    return closed_up(page)
