"""How many independent rows a metric rests on, for one class or for an average over classes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.intervals.evidence import RowKind, Support
from evalreport.sample import Values
from evalreport.tallies.effective import EffectiveRows, Side, effective_by_class
from evalreport.tallies.rows import Rows, effective_rows
from evalreport.tallies.units import Units

_POSITIVE = 1


@dataclass(frozen=True)
class Supports:
    rows: Rows
    # The units that resamples draw, if they are groups.
    groups: Units | None
    _counted: dict[tuple[str | None, Side], EffectiveRows] = field(default_factory=dict, init=False)

    def of(self, quantity: Quantity, model: str, kind: RowKind) -> Support:
        """Where there is no row of that kind, all rows."""
        outline = self.rows.outline
        own = self._by_class(model, "predicted" if kind in ("flagged", "unflagged") else "actual")
        class_ = _POSITIVE if outline.has_positive else quantity.class_
        if kind == "rows":
            return self._all(model)
        picked = outline.averaged if class_ is None else slice(class_, class_ + 1)
        counts, degrees = own.rows[picked], own.degrees[picked]
        if kind not in ("positives", "flagged"):
            whole = self._all(model) if outline.label_sets else Support(own.rows.sum(), own.degrees.sum())
            others = np.maximum((whole.rows - counts, whole.degrees - degrees), 0)
            counts, degrees = np.minimum((counts, degrees), others) if kind == "both" else others
        if not (occurs := np.minimum(counts, degrees) > 1e-9).any():
            return self._all(model)
        if quantity.metric.average in ("micro", "weighted", "samples"):
            whole = self._all(model)
            return Support(min(float(counts.sum()), whole.rows), min(float(degrees.sum()), whole.degrees))
        return _of_mean(counts[occurs], degrees[occurs])

    def _all(self, model: str) -> Support:
        own = self._by_class(model, "actual")
        if not self.rows.outline.label_sets:
            return Support(float(own.rows.sum()), float(own.degrees.sum()))
        # The rows shrink under groups as the labels' rows do.
        share = own.rows.sum() / own.ungrouped.sum() if own.ungrouped.any() else 1
        return Support(max(1.0, self._kish * float(share)), self._kish)

    @cached_property
    def _kish(self) -> float:
        return effective_rows(self.rows)

    def _by_class(self, model: str, side: Side) -> EffectiveRows:
        key = (model if self.groups or side == "predicted" else None, side)
        if key not in self._counted:
            self._counted[key] = effective_by_class(self.rows, model, side, self.groups)
        return self._counted[key]


def _of_mean(counts: Values, degrees: Values) -> Support:
    """For a plain mean of the classes' values, each of whose variance falls with its rows (Satterthwaite)."""
    variances, total = 1 / counts, float((1 / counts).sum())
    return Support(
        len(counts) ** 2 / total, total**2 / float(variances**2 @ (1 / degrees)), total / float(variances @ variances)
    )
