"""The one counting mechanism: each row adds amounts to cells, in a table of units by cells."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from evalreport.sample import Codes, Sample, Values
from evalreport.tallies.rows import Rows
from evalreport.tallies.units import Units

# Units by cells: a NumPy array, or a SciPy sparse array where it is mostly empty.
Table = Any
Tally = TypeVar("Tally")

_MOST_DENSE_CELLS = 8_000_000
_CELLS_PER_ENTRY = 12


@dataclass(frozen=True)
class Entries:
    """Amounts to add: one for each of the sample's rows, or for each of `rows`."""

    cell: Codes | int
    amount: Values | None = None
    rows: Codes | None = None
    weighted: bool = True


@dataclass(frozen=True)
class Counted(Generic[Tally]):
    """A tally of all rows and, if it is to be resampled, the same counts by unit."""

    exact: Tally
    table: Table | None = None
    # Builds a tally from an array of shape (..., cells).
    read: Callable[[Values], Tally] | None = None


class Source(Protocol):
    """What counts a tally: its own class, or an object that holds a parameter."""

    def count(self, rows: Rows, model: str, units: Units | None) -> Counted[Any]: ...


def counted(
    rows: Rows,
    entries: Callable[[Sample], Iterable[Entries]],
    cells: int,
    units: Units | None,
    read: Callable[[Values], Tally],
) -> Counted[Tally]:
    table = tabulate(rows, entries, cells, units)
    return Counted(read(table.sum(axis=0)), None if units is None else table, read)


def tabulate(rows: Rows, entries: Callable[[Sample], Iterable[Entries]], cells: int, units: Units | None) -> Table:
    return rows.reduce(lambda sample: _tabulate_part(sample, entries(sample), cells, units))


def _tabulate_part(sample: Sample, entries: Iterable[Entries], cells: int, units: Units | None) -> Table:
    shape = (1 if units is None else len(units), cells)
    unit = np.zeros(len(sample), np.intp) if units is None else units.of(sample)
    table: Table = None
    for batch in entries:
        picked = slice(None) if batch.rows is None else batch.rows
        amount = batch.amount
        if batch.weighted and sample.weight is not None:
            amount = sample.weight[picked] if amount is None else amount * sample.weight[picked]
        part = _add_up(unit[picked], batch.cell, amount, shape, len(sample))
        table = part if table is None else table + part
    return np.zeros(shape) if table is None else table


def _add_up(unit: Codes, cell: Codes | int, amount: Values | None, shape: tuple[int, int], rows: int) -> Table:
    size = shape[0] * shape[1]
    if shape[0] == 1 or size <= min(max(_CELLS_PER_ENTRY * rows, 65_536), _MOST_DENSE_CELLS):
        places = unit * shape[1]
        places += cell
        return np.bincount(places, amount, size).astype(np.float64, copy=False).reshape(shape)
    from scipy.sparse import csr_array

    amounts = np.ones(len(unit)) if amount is None else amount
    return csr_array((amounts, (unit, np.broadcast_to(cell, unit.shape))), shape=shape)


def zero_if_roundoff(difference: Values, scale: Values) -> Values:
    """A difference of sums with rounding residue set to zero, so that 0/0 is still seen to be undefined."""
    return np.where(difference > 1e-13 * scale, difference, 0.0)
