"""A dataset that has been read and checked, on this machine or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass

from evalreport.results import InputFile, Notice, RowAccount
from evalreport.tallies.rows import Rows


@dataclass(frozen=True)
class Opened:
    rows: Rows
    # All the dataset's rows, with the predictions of the models that were trained on all of them.
    apparent: Rows | None
    account: RowAccount
    files: tuple[InputFile, ...]
    fingerprint: str
    notices: tuple[Notice, ...]
    # The dataset's usable rows, tested or not.
    population: int
    # From the plan, if there is one.
    test_train_ratio: float | None
    # The most that any ROC AUC ranked so far can be off, where scores are counted on a grid.
    roc_auc_error_bound: Callable[[], float | None] = lambda: None
