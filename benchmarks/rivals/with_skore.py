"""The review in skore: its default metrics, and ROC and P-R plots. No slices, intervals, tests or PDF."""

import sys
from pathlib import Path

import numpy as np
from joined import MODELS, joined
from sklearn.base import BaseEstimator, ClassifierMixin
from skore import ComparisonReport, EstimatorReport


class Stored(ClassifierMixin, BaseEstimator):
    """skore evaluates estimators, so this one reads its probabilities from a column."""

    def __init__(self, column: str) -> None:
        self.column = column

    def fit(self, X: object, y: object) -> "Stored":
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X) -> np.ndarray:
        return np.column_stack([1 - X[self.column], X[self.column]])

    def predict(self, X) -> np.ndarray:
        return (X[self.column].to_numpy() >= 0.5).astype(int)


folder = Path(sys.argv[1])
table = joined(folder)
data = {"X_test": table[MODELS], "y_test": table.y, "pos_label": 1}
report = ComparisonReport({name: EstimatorReport(Stored(name).fit(None, None), **data) for name in MODELS})
(folder / "skore.html").write_text(report.metrics.summarize().frame().to_html())
report.metrics.roc().plot().savefig(folder / "skore-roc.png")
report.metrics.precision_recall().plot().savefig(folder / "skore-pr.png")
