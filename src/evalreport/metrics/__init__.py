"""One small declaration per metric, one file per family."""

from evalreport.metrics.catalog import DECLARATIONS, FAMILIES, UnusableMetric, every_metric, resolve
from evalreport.metrics.declaration import Declaration
from evalreport.metrics.named import Metric

__all__ = ["DECLARATIONS", "FAMILIES", "Declaration", "Metric", "UnusableMetric", "every_metric", "resolve"]
