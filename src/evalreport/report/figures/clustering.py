"""A clustering's silhouettes and its projection."""

import numpy as np

from evalreport.report.figures.canvas import HALF, picture, plot
from evalreport.report.styles import FAINT, INK, STYLES, UNDRAWN
from evalreport.results import Clustering, Projection


def silhouettes(clustering: Clustering, mean: float | None) -> str:
    axes = plot(HALF, 2.1, "Silhouette", left=0.12)
    gap = sum(cluster.size for cluster in clustering.clusters[: len(STYLES)]) * 0.02
    top, lowest = 0.0, 0.0
    for cluster, style in zip(clustering.clusters, STYLES, strict=False):
        if cluster.silhouettes:
            values = cluster.silhouettes * (2 if len(cluster.silhouettes) == 1 else 1)
            heights = np.linspace(top, top - cluster.size, len(values))
            axes.fill_betweenx(heights, 0, values, color=style.colour, alpha=0.85, linewidth=0)
            top, lowest = top - cluster.size - gap, min(lowest, *values)
    if mean is not None:
        axes.axvline(mean, color=INK, linewidth=0.7, linestyle=(0, (4, 2)))
    axes.set(xlim=(lowest - 0.03, 1), yticks=[])
    axes.spines.left.set_visible(False)
    return picture(axes)


def projection(projection: Projection) -> str:
    first, second = projection.explained
    axes = plot(HALF, 2.1, f"Component 1 ({first:.0%} of variance)", f"Component 2 ({second:.0%})")
    x, y, cluster = np.array(projection.x), np.array(projection.y), np.array(projection.cluster)
    crowded = len(x) > 200
    size = 2.4 if crowded else 3.6
    noise = cluster == -1
    axes.plot(x[noise], y[noise], "x", color=FAINT, ms=size, mew=0.6, rasterized=crowded)
    minor = ~noise & ((cluster < 0) | (cluster >= len(STYLES)))
    for chosen, style in [(minor, UNDRAWN), *((cluster == index, style) for index, style in enumerate(STYLES))]:
        if chosen.any():
            look = {"color": style.colour, "ms": size, "mew": 0, "alpha": 0.8, "rasterized": crowded}
            axes.plot(x[chosen], y[chosen], style.marker, **look)  # type: ignore[arg-type]
    return picture(axes)
