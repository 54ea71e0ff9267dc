"""The data behind the report's figures: curves, matrices and histograms, small whatever the number of rows."""

from collections.abc import Callable, Iterator

from evalreport.exhibits.binary import binary_exhibits
from evalreport.exhibits.classes import multiclass_exhibits, multilabel_exhibits
from evalreport.exhibits.clusters import clustering_exhibits
from evalreport.exhibits.residuals import regression_exhibits
from evalreport.exhibits.subject import Subject
from evalreport.results import Record, Task

EXHIBITS: dict[Task, Callable[[Subject], Iterator[Record]]] = {
    "binary": binary_exhibits,
    "multiclass": multiclass_exhibits,
    "multilabel": multilabel_exhibits,
    "regression": regression_exhibits,
    "clustering": clustering_exhibits,
}
