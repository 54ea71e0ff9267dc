"""What the label and the score metrics share in reporting classes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.metrics import Metric
from evalreport.sample import Mask

_NAMED = 3


def classes_by_metric(quantities: Sequence[Quantity]) -> dict[Metric, list[int]]:
    classes = defaultdict(list)
    for quantity in quantities:
        if quantity.class_ is not None:
            classes[quantity.metric].append(quantity.class_)
    return classes


def about_classes(which: Mask, names: Sequence[str], sentence: str) -> str | None:
    """The sentence with the chosen classes in place of {}; None if there are none."""
    chosen = np.flatnonzero(which)
    if len(chosen) == 0:
        return None
    listed = ", ".join(names[index] for index in chosen[:_NAMED])
    more = f" and {len(chosen) - _NAMED:,} more" if len(chosen) > _NAMED else ""
    return sentence.format(f"{'class' if len(chosen) == 1 else 'classes'} {listed}{more}")
