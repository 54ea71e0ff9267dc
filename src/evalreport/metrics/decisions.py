"""Metrics for deciding with a binary model: what it flags and gains, whether its probabilities hold, and drift."""

import numpy as np

from evalreport.intervals.adjusted import AdjustedShare, Debiased, MeanLoss, Rescaled
from evalreport.intervals.delong import DeLong
from evalreport.intervals.proportions import Wilson
from evalreport.messages import Message, phrase, plural
from evalreport.metrics import scores
from evalreport.metrics.declaration import Parameter, inner_share, metric, ratio
from evalreport.sample import Values
from evalreport.tallies.decisions import Flagged, Positives, Treated, TreatingAt
from evalreport.tallies.labels import Confusion
from evalreport.tallies.losses import Calibration
from evalreport.tallies.ranking import Ranking
from evalreport.tallies.recalibration import FittedIntercept, FittedSlope
from evalreport.tallies.shift import Shift

_BINARY = ("binary",)
_ONE_CLASS = phrase("every row is in one class")
_OF_AUC = Rescaled(DeLong(), lambda _: 2, offset=-1)


@metric(
    of=Ranking,
    tasks=_BINARY,
    label="Gini",
    formula="2·ROC AUC − 1",
    bounds=(-1, 1),
    undefined=_ONE_CLASS,
    interval=_OF_AUC,
    test=_OF_AUC,
    gradient=lambda r: 2 * scores.auc_gradient(r),
    rests_on="both",
)
def gini(r: Ranking) -> Values:
    """ROC AUC on a scale where guessing is 0.

    Customary in credit scoring.
    """
    return 2 * np.asarray(scores.roc_auc.compute(r), np.float64) - 1


@metric(
    of=Ranking,
    tasks=_BINARY,
    label="lift at {number}",
    formula="precision in the best-scored share q of the rows / prevalence",
    parameter=Parameter("q", "above 0 and at most 1", lambda number: 0 < number <= 1, 0.1),
    bounds=(0, None),
    undefined=phrase("no positive rows"),
    interval=Rescaled(AdjustedShare(), lambda q: 1 / q),
    hinge=lambda r, q: scores.level_holding(r, q * r.flagged[-1]),
)
def lift(r: Ranking, q: float) -> Values:
    """How many times as common positives are among the best-scored rows as among all, ties at the cut shared.

    When a fixed share of the cases can be followed up.
    """
    return ratio(scores.positives_in_top(r, q * r.flagged[..., -1]), q * r.positives)


@metric(
    of=Confusion,
    tasks=_BINARY,
    label="Youden's J",
    formula="recall + specificity − 1",
    bounds=(-1, 1),
    undefined=_ONE_CLASS,
    interval=Rescaled(AdjustedShare("both", floor=0.25), lambda _: 2, offset=-1),
    rests_on="both",
)
def youden(c: Confusion) -> Values:
    """How far recall exceeds the false positive rate.

    To choose a threshold that weighs both classes alike, however common each is.
    """
    return ratio(c.tp, c.tp + c.fn) - ratio(c.fp, c.fp + c.tn)


_OF_ROWS = Wilson(lambda t: t.marked + t.others)


@metric(
    of=Positives,
    tasks=_BINARY,
    label="prevalence",
    formula="positives / rows",
    better="neither",
    interval=_OF_ROWS,
    rests_on="rows",
)
def prevalence(t: Positives) -> Values:
    """Share of the rows that are positive.

    To see whether the data changed. Precision and average precision move with it.
    """
    return ratio(t.marked, t.marked + t.others)


@metric(
    of=Flagged,
    tasks=_BINARY,
    label="selection rate",
    formula="(TP + FP) / rows",
    better="neither",
    interval=_OF_ROWS,
    rests_on="rows",
    unlabelled="if_alone",
)
def selection_rate(t: Flagged) -> Values:
    """Share of the rows that are flagged.

    To see the workload that a threshold brings.
    """
    return ratio(t.marked, t.marked + t.others)


@metric(
    of=Treated,
    counter=TreatingAt,
    tasks=_BINARY,
    label="net benefit at {number}",
    formula="(TP − FP·t / (1 − t)) / rows, flagging probabilities at or above t",
    parameter=inner_share("t", 0.1),
    bounds=(None, 1),
)
def net_benefit(t: Treated, threshold: float) -> Values:
    """True positives per row, less the false positives at the rate of exchange that the threshold implies.

    To see whether acting on a risk model does more good than treating everyone or no one.
    """
    return ratio(t.positives - t.negatives * threshold / (1 - threshold), t.positives + t.negatives + t.untreated)


def _clipping(t: FittedSlope) -> Message | None:
    rows = round(float(t.clipped))
    note = plural(
        rows,
        "{n} probability of 0 or 1 was moved in by 2.2e-16",
        "{n} probabilities of 0 or 1 were moved in by 2.2e-16",
    )
    return note if rows else None


@metric(
    of=FittedSlope,
    tasks=_BINARY,
    label="calibration slope",
    formula="b in the logistic regression logit P(positive) = a + b·logit(p)",
    better="nearer_ideal",
    ideal=1,
    bounds=(None, None),
    undefined=phrase("the probabilities are all equal or part the classes perfectly, or a class has no row"),
    remark=_clipping,
    rests_on="both",
)
def calibration_slope(t: FittedSlope) -> Values:
    """Under 1, the probabilities are too extreme; over 1, too timid.

    To validate a risk model. Overfitting brings it under 1.
    """
    return t.slope


@metric(
    of=FittedIntercept,
    tasks=_BINARY,
    label="calibration intercept",
    formula="a in the logistic regression logit P(positive) = a + logit(p)",
    better="nearer_zero",
    bounds=(None, None),
    undefined=_ONE_CLASS,
    remark=_clipping,
    rests_on="both",
)
def calibration_intercept(t: FittedIntercept) -> Values:
    """Under 0, the probabilities are too high on the whole; over 0, too low.

    To see whether a risk model fits a population in which the outcome is rarer or commoner.
    """
    return t.intercept


@metric(
    of=Calibration,
    tasks=_BINARY,
    label="O/E ratio",
    formula="positives / sum of the probabilities",
    better="nearer_ideal",
    ideal=1,
    bounds=(0, None),
    undefined=phrase("every probability is 0"),
    interval=MeanLoss(lambda t, _: 1.0 if t is None else float(t.rows.sum() / t.expected.sum())),
)
def oe_ratio(t: Calibration) -> Values:
    """Observed positives over those that the probabilities expect.

    To check the total, as for a loss provision or a count of beds.
    """
    return ratio(t.observed.sum(axis=-1), t.expected.sum(axis=-1))


@metric(
    of=Shift,
    tasks=("binary", "regression"),
    label="PSI",
    formula="Σ over bins at the reference's deciles of (share − reference share)·ln(share / reference share)",
    better="lower",
    bounds=(0, None),
    interval=Debiased(),
    rests_on="rows",
    unlabelled="always",
)
def psi(t: Shift) -> Values:
    """Population stability index: how far the model's values have moved from those on the reference dataset.

    To notice drift before labels arrive. By custom, over 0.1 is a shift and over 0.25 a large one.
    """
    return np.asarray(((t.shares - t.reference_shares) * np.log(t.shares / t.reference_shares)).sum(axis=-1))
