"""Cluster sizes, the contingency table, silhouette profiles and a projection."""

from collections.abc import Iterator

import numpy as np

from evalreport.exhibits.subject import Subject, unnamed_sample
from evalreport.results import Cluster, Clustering, Contingency, Notice, Projection, Record
from evalreport.sample import NOISE, Codes, Sample, given
from evalreport.tallies.geometry import Geometry

_MOST_LISTED = 20
_PROFILE_POINTS = 200
_PROFILE_QUANTILES = 40
_UNLISTED = -2


def clustering_exhibits(subject: Subject) -> Iterator[Record]:
    sample = subject.rows.whole("clustering")
    for model in subject.models_with("labels"):
        predictions = sample.predictions[model]
        cluster = given(predictions.predicted)
        sizes = np.bincount(cluster[cluster != NOISE])
        listed = _largest(sizes)
        geometry = None if sample.features is None else Geometry.count(subject.rows, model, None).exact
        names = [predictions.clusters[code] for code in listed]
        noise = int(np.count_nonzero(cluster == NOISE))
        if noise and any(metric.declared.of is Geometry for metric in subject.metrics):
            message = (
                f"{model} calls {noise:,} of {len(cluster):,} points noise. Indices on the features leave them out, "
                "which flatters a model that gives up on hard points."
            )
            yield Notice(code="noise_left_out", message=message, dataset=subject.dataset, model=model)
        yield Clustering(
            dataset=subject.dataset,
            model=model,
            cluster_count=int(np.count_nonzero(sizes)),
            clusters=[
                Cluster(name=name, size=int(sizes[code]), silhouettes=_profile(geometry, code))
                for code, name in zip(listed, names, strict=True)
            ],
            noise=noise,
            contingency=None if sample.target is None else _contingency(sample, cluster, listed, names),
            projection=None if sample.features is None else _projection(sample, cluster, listed),
        )


def _largest(sizes: Codes) -> Codes:
    return np.argsort(-sizes, kind="stable")[: min(_MOST_LISTED, np.count_nonzero(sizes))]


def _profile(geometry: Geometry | None, code: int) -> list[float] | None:
    """Quantiles of the exact silhouettes of the cluster's points, or of an even sample of them."""
    if geometry is None or len(geometry.sizes) < 2:
        return None
    index = np.searchsorted(geometry.clusters, code)
    size = geometry.sizes[index]
    chosen = geometry.starts[index] + np.linspace(0, size - 1, min(size, _PROFILE_POINTS)).round().astype(np.intp)
    shares = np.linspace(1, 0, min(size, _PROFILE_QUANTILES))
    return list(np.quantile(geometry.seen_from(chosen).silhouettes, shares).round(4).tolist())


def _contingency(sample: Sample, cluster: Codes, listed: Codes, names: list[str]) -> Contingency:
    target = given(sample.target)
    classes = np.sort(_largest(np.bincount(target)))
    counts = np.array(
        [np.bincount(target[cluster == code], minlength=len(sample.outline.classes))[classes] for code in listed]
    ).reshape(len(listed), len(classes))
    return Contingency(
        classes=[sample.outline.classes[code] for code in classes],
        clusters=names,
        counts=counts.T.tolist(),
        complete=bool(counts.sum() == np.count_nonzero(cluster != NOISE)),
    )


def _projection(sample: Sample, cluster: Codes, listed: Codes) -> Projection:
    chosen = unnamed_sample(sample)
    points = given(sample.features)[chosen]
    # Two columns of zeros give a single feature, or a single row, its missing components.
    centred = np.pad(points - points.mean(axis=0), ((0, 2), (0, 2)))
    left, strengths, _ = np.linalg.svd(centred, full_matrices=False)
    components = (left * strengths)[:-2, :2]
    # A component's sign is arbitrary; fixing it makes reruns on any machine draw the same picture.
    components *= np.where(components[np.abs(components).argmax(axis=0), [0, 1]] < 0, -1, 1)
    x, y = ([float(f"{value:.4g}") for value in axis] for axis in components.T)
    first, second = (strengths[:2] ** 2 / ((strengths**2).sum() or 1)).tolist()
    places = {NOISE: NOISE} | {int(code): place for place, code in enumerate(listed)}
    members = [places.get(code, _UNLISTED) for code in cluster[chosen].tolist()]
    return Projection(x=x, y=y, cluster=members, explained=(first, second))
