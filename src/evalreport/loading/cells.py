"""The dataset's own cells, kept only where the spec asks to show or search them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.text import cells_as_text, read_labels
from evalreport.inputs.findings import Findings
from evalreport.loading.selection import Selection
from evalreport.sample import Codes, Values


@dataclass(frozen=True)
class DatasetCells:
    selection: Selection

    def ids(self, lines: Codes) -> list[str]:
        columns = self.selection.ids.take(self.selection.rows_of(lines)).texts()
        return ["/".join(parts) for parts in zip(*(column.to_pylist() for column in columns), strict=True)]

    def texts(self, column: str, lines: Codes) -> list[str]:
        cells = self.selection.table.take(lines)[column]
        if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
            return ["" if cell is None else str(cell) for cell in cells.to_pylist()]
        text = cells_as_text(cells)
        return list(
            (
                pc.replace_substring_regex(text, r"\.0+\b|\.0+(Z)", r"\1")
                if pa.types.is_timestamp(cells.type)
                else text
            ).to_pylist()
        )

    def numbers(self, column: str, lines: Codes) -> Values | None:
        table, trial = self.selection.table.take(lines), Findings("", quiet=True)
        # Most columns of text show it at once, which spares a pass over all their cells.
        for part in (table.take(np.arange(min(len(table), 100))), table):
            values, _ = read_numbers(part, column, trial)
            if trial.problems:
                return None
        return values

    def labels(self, column: str, lines: Codes) -> tuple[Codes, tuple[str, ...]]:
        labels = read_labels(self.selection.table.take(lines), column)
        return labels.codes, labels.values
