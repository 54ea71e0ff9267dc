"""Prints docs/metrics.md from the metrics' declarations: .venv/bin/python scripts/metrics_page.py > docs/metrics.md"""

from collections.abc import Iterator

from evalreport.metrics import FAMILIES, Declaration
from evalreport.tasks import TASKS

INTRODUCTION = """\
# Metrics

<!-- Written by scripts/metrics_page.py from the declarations in src/evalreport/metrics. -->

`evalreport metrics` lists these in the terminal. [Choosing metrics](choosing-metrics.md) says which to pick, and
[Statistics](statistics.md) has the rules for averages, ties, weights and undefined values. TP, FP, TN and FN are the
true and false positives and negatives.
"""
BETTER = {
    "higher": "higher",
    "lower": "lower",
    "nearer_zero": "nearer 0",
    "nearer_ideal": "nearer 1",
    "neither": "neither",
}


def row(declared: Declaration) -> str:
    call = f"({declared.parameter.symbol})" if declared.parameter else ""
    names = ", ".join(f"`{name}{call}`" for name in (declared.name, *declared.aliases))
    cells = (
        names,
        declared.meaning,
        declared.formula,
        "nearer its nominal share" if declared.ideal is None else BETTER[declared.better],
        ", ".join(declared.tasks),
        declared.use,
    )
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def lines() -> Iterator[str]:
    yield INTRODUCTION
    yield "## Defaults\n\nThe first is primary. A metric that some model's columns can't give is left out.\n"
    yield "| Task | Metrics |\n|---|---|"
    for task in TASKS.values():
        yield f"| {task.name} | {', '.join(f'`{name}`' for name in task.metrics.defaults)} |"
    for title, family in FAMILIES.items():
        yield f"\n## {title}\n\n| Name | Meaning | Formula | Better | Tasks | Use |\n|---|---|---|---|---|---|"
        yield from map(row, family)


if __name__ == "__main__":
    print("\n".join(lines()))
