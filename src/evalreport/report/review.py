"""Results arranged for the report: by dataset, with the order and style of the models."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalreport.report.dataset_view import DatasetView as DatasetView
from evalreport.report.styles import STYLES, UNDRAWN, Style
from evalreport.results import (
    Definition,
    Results,
)

# Each of these gets its own figures; the others are in the tables.
MOST_DETAILED = 4

_BY_DATASET = (
    "verdicts", "metrics", "comparisons", "curves", "dominance", "operating_points", "matrices", "reliability",
    "score_distributions", "residuals", "clusterings", "distributions", "trends", "gates",
)  # fmt: skip


@dataclass(frozen=True)
class Review:
    results: Results

    @cached_property
    def models(self) -> list[str]:
        return [model.name for model in self.results.models]

    @cached_property
    def glossary(self) -> dict[str, Definition]:
        return {definition.name: definition for definition in self.results.glossary}

    @cached_property
    def reported(self) -> list[Definition]:
        return [self.glossary[name] for name in self.results.reported]

    @property
    def primary(self) -> Definition:
        return self.reported[0]

    def label(self, metric: str) -> str:
        return self.glossary[metric].label if metric in self.glossary else metric

    @property
    def level(self) -> str:
        """The intervals' confidence, as in `95%`."""
        return f"{self.results.validation.confidence * 100:g}%"

    @cached_property
    def datasets(self) -> list[DatasetView]:
        tables: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {table: [] for table in _BY_DATASET})
        for table in _BY_DATASET:
            for record in getattr(self.results, table):
                tables[record.dataset][table].append(record)
        return [
            DatasetView(self, summary, self.results.model_copy(update=tables[summary.name]))
            for summary in self.results.datasets
        ]

    @cached_property
    def detailed(self) -> list[DatasetView]:
        """The datasets that get figures: the first few, with precedence for those on which a gate failed."""
        failed = {gate.dataset for gate in self.results.gates if gate.passed is False}
        kept = {view.name for view in sorted(self.datasets, key=lambda view: view.name not in failed)[:MOST_DETAILED]}
        return [view for view in self.datasets if view.name in kept]

    @cached_property
    def ranked(self) -> list[str]:
        """The models by their places on all datasets together, best first."""
        return sorted(self.models, key=lambda model: sum(view.ranked.index(model) for view in self.datasets))

    @cached_property
    def drawn(self) -> list[str]:
        """The models that figures show, in the spec's order."""
        kept = sorted(self.ranked, key=lambda model: model != self.results.baseline)[: len(STYLES)]
        return [model for model in self.models if model in kept]

    def style(self, model: str) -> Style:
        return STYLES[self.drawn.index(model)] if model in self.drawn else UNDRAWN
