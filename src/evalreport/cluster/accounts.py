"""What became of the rows of all partitions together."""

import operator
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from evalreport.cluster.faults import merged
from evalreport.cluster.partitions import Outcome
from evalreport.errors import Problem
from evalreport.loading.dataset import occupancy
from evalreport.loading.joining.assembly import Assembled
from evalreport.results import LeftOut, Notice, RowAccount
from evalreport.sample import Codes


@dataclass(frozen=True)
class Totals:
    # Its samples hold no rows.
    assembled: Assembled
    notices: tuple[Notice, ...]
    # The predictions in each split, then in each slice of each slicing.
    occupancy: tuple[Codes, ...]

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            _assembled(self.assembled, other.assembled),
            tuple(dict.fromkeys(self.notices + other.notices)),
            tuple(map(operator.add, self.occupancy, other.occupancy)),
        )


def totals_of(outcome: Outcome) -> Totals | list[Problem]:
    if (done := outcome.assembled) is None:
        return merged(outcome.problems)
    no_rows = np.arange(0)
    apparent = None if done.apparent is None else done.apparent.take(no_rows)
    emptied = replace(done, sample=done.sample.take(no_rows), apparent=apparent)
    return Totals(emptied, tuple(outcome.notices), occupancy(done.sample))


def add_totals(first: Totals | list[Problem], second: Totals | list[Problem]) -> Totals | list[Problem]:
    """Once a partition has problems, only problems matter."""
    if isinstance(first, Totals) and isinstance(second, Totals):
        return first + second
    return merged(*(each for each in (first, second) if isinstance(each, list)))


def _assembled(first: Assembled, second: Assembled) -> Assembled:
    return replace(
        first,
        account=_accounts(first.account, second.account),
        population=first.population + second.population,
        labels={model: (file, own + second.labels[model][1]) for model, (file, own) in first.labels.items()},
        evidence={model: own + second.evidence[model] for model, own in first.evidence.items()},
    )


def _accounts(first: RowAccount, second: RowAccount) -> RowAccount:
    left_out: Counter[tuple[str, bool]] = Counter()
    # The fuller list first, as it shows more of the order in which the reasons apply.
    for entries in sorted((first.left_out, second.left_out), key=len, reverse=True):
        for entry in entries:
            left_out[entry.reason, entry.dropped] += entry.rows
    return RowAccount(
        read=first.read + second.read,
        evaluated=first.evaluated + second.evaluated,
        left_out=[LeftOut(reason=reason, rows=rows, dropped=dropped) for (reason, dropped), rows in left_out.items()],
        unmatched=dict(Counter(first.unmatched) + Counter(second.unmatched)),
        paired_by=first.paired_by,
        blank_targets=first.blank_targets + second.blank_targets,
        labelled=first.labelled + second.labelled,
    )
