"""What the label and the score metrics share in reporting classes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.messages import Message, commas, phrase, plural, series
from evalreport.metrics import Metric
from evalreport.sample import Mask

_NAMED = 3


def classes_by_metric(quantities: Sequence[Quantity]) -> dict[Metric, list[int]]:
    classes = defaultdict(list)
    for quantity in quantities:
        if quantity.class_ is not None:
            classes[quantity.metric].append(quantity.class_)
    return classes


def about_classes(which: Mask, names: Sequence[str], sentence: Message) -> Message | None:
    """The sentence with the chosen classes as its `{classes}`; None if there are none."""
    chosen = [names[index] for index in np.flatnonzero(which).tolist()]
    if not chosen:
        return None
    shown = series(chosen, _NAMED) if len(chosen) > _NAMED else commas(chosen)
    return sentence.given(classes=plural(len(chosen), "class {names}", "classes {names}", names=shown))


COUNTED_AS_ZERO = phrase("undefined for {classes}, and counted as 0")
