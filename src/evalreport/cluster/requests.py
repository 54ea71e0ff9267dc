"""All the files of one dataset and its models, read onto the workers."""

from collections.abc import Iterator, Mapping

from evalreport.cluster.partitions import DATASET, SourceKey
from evalreport.cluster.scattering import Request, Scattered, read_scattered
from evalreport.cluster.workers import Workers
from evalreport.inputs.findings import Findings
from evalreport.loading.wanted_columns import file_models, wanted_of_dataset, wanted_of_model
from evalreport.results import InputFile
from evalreport.spec.model import Spec


def read_sources(workers: Workers, spec: Spec, name: str, piece_size: int) -> dict[SourceKey, Scattered]:
    """The dataset's own comes first. A refusal names the faults of all."""
    findings, sources = Findings(name), {}
    for key, request in _requests(spec, name):
        with findings.collecting():
            sources[key] = read_scattered(workers, request, spec.origin.folder, piece_size)
    findings.settle()
    return sources


def _requests(spec: Spec, name: str) -> Iterator[tuple[SourceKey, Request]]:
    dataset = spec.datasets[name]
    # All items of a query must meet in one partition.
    by_query = (dataset.query,) if dataset.query else ()
    yield DATASET, Request(dataset.path, dataset, wanted_of_dataset(spec, name), by_query or dataset.id)
    for role in ("predictions", "apparent"):
        for key in file_models(spec):
            model = spec.for_dataset(key, name)
            if (path := model.source(name) if role == "predictions" else model.apparent_source(name)) is not None:
                wanted = wanted_of_model(spec, name, model, spec.classes or ())
                yield (role, key), Request(path, model, wanted, by_query or model.id or dataset.id)


def input_files(name: str, sources: Mapping[SourceKey, Scattered]) -> tuple[InputFile, ...]:
    return tuple(
        InputFile.model_validate(
            {"role": role, "dataset": name, "model": model}
            | {
                "path": source.head.name,
                "sha256": source.head.sha256,
                "rows": sum(source.rows),
                "sheet": source.head.sheet,
            }
        )
        for (role, model), source in sources.items()
    )
