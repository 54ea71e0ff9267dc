"""The files of one dataset and its models."""

from typing import Literal

import pyarrow as pa

from evalreport.inputs.files.reading import read_source
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.table import Table
from evalreport.loading.plan_file import Plan, read_plan
from evalreport.loading.wanted_columns import wanted_of_model
from evalreport.results import InputFile
from evalreport.spec.model import FileOptions, Spec


class Sources:
    """Reads the files of one dataset on demand, and keeps the list of them."""

    def __init__(self, spec: Spec, name: str) -> None:
        self._spec, self._name = spec, name
        self._files: dict[tuple[str, str | None], InputFile] = {}

    @property
    def files(self) -> tuple[InputFile, ...]:
        return tuple(self._files.values())

    def dataset(self, wanted: Wanted) -> Table:
        dataset = self._spec.datasets[self._name]
        return self._listed(
            "dataset", read_source(dataset.path, self._spec.origin, dataset, wanted, self._name), dataset
        )

    def model(
        self, name: str, classes: tuple[str, ...] = (), role: Literal["predictions", "apparent"] = "predictions"
    ) -> Table | None:
        model = self._spec.for_dataset(name, self._name)
        source = model.source(self._name) if role == "predictions" else model.apparent_source(self._name)
        if source is None:
            return None
        # The last model's table is gone by now, but Arrow would keep its memory.
        pa.default_memory_pool().release_unused()
        wanted = wanted_of_model(self._spec, self._name, model, classes)
        return self._listed(role, read_source(source, self._spec.origin, model, wanted, name), model, name)

    def plan(self) -> Plan | None:
        if plan := read_plan(self._spec, self._name):
            self._listed("plan", plan.table, FileOptions())
        return plan

    def _listed(
        self,
        role: Literal["dataset", "predictions", "apparent", "plan"],
        table: Table,
        options: FileOptions,
        model: str | None = None,
    ) -> Table:
        file = InputFile(
            role=role,
            dataset=self._name,
            model=model,
            path=table.name,
            sha256=table.sha256,
            rows=len(table),
            sheet=table.sheet,
            query=options.sql,
        )
        self._files[role, model] = file
        return table
