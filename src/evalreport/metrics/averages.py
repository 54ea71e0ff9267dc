"""How the classes' values become one. Classes lie on the last axis."""

from typing import Literal

import numpy as np

from evalreport.messages import Message, phrase
from evalreport.metrics.declaration import ratio
from evalreport.sample import Mask, Values

Average = Literal["macro", "micro", "weighted", "samples"]

LABELS: dict[Average, Message] = {
    "macro": phrase("macro {metric}"),
    "micro": phrase("micro {metric}"),
    "weighted": phrase("weighted {metric}"),
    "samples": phrase("per-row {metric}"),
}
MEANINGS: dict[Average, Message] = {
    "macro": phrase("{meaning} The plain mean over the classes, each taken against the rest."),
    "micro": phrase("{meaning} Computed once, from all classes' counts pooled."),
    "weighted": phrase("{meaning} The mean over the classes, each weighted by its rows."),
    "samples": phrase("{meaning} Computed for each row from its own labels, then averaged over the rows."),
}


FORMULAS: dict[Average, Message] = {
    "macro": phrase("mean over classes of [{formula}]"),
    "micro": phrase("[{formula}] on all classes pooled"),
    "weighted": phrase("mean over classes of [{formula}], weighted by rows"),
    "samples": phrase("mean over rows of [{formula}]"),
}


def over_classes(values: Values, weights: Values | Mask) -> Values:
    """A weighted mean in which an undefined value counts as 0, so that ignoring a hard class never helps."""
    return ratio((np.where(np.isnan(values), 0, values) * weights).sum(axis=-1), weights.sum(axis=-1))


def class_weights(average: Average, positives: Values, included: Mask) -> Values | Mask:
    return positives * included if average == "weighted" else included
