"""Do 95% intervals cover, and are equal models told apart at most 5% of the time?

    .venv/bin/python benchmarks/promise.py

Two equally good models score each row with correlated normal noise, positives shifted up, so every true value is
known. The threshold flags as many rows as are positive. With groups, a tenth of the noise is shared in a group.
"""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from evalreport.evaluation.cautions import FEW_GROUPS, FEW_IN_CLASS, FEW_MISRANKED
from evalreport.inference.estimates import Design, Quantity
from evalreport.inference.fixed import assess_fixed
from evalreport.inference.resampling import choose_units, draw
from evalreport.inference.verdicts import outcome
from evalreport.metrics import resolve
from evalreport.sample import Outline, Predictions, Sample
from evalreport.tallies.rows import LocalRows
from evalreport.tasks.binary import BINARY

QUANTITIES = [Quantity(resolve(name, BINARY.metrics)) for name in BINARY.metrics.defaults]


@dataclass(frozen=True)
class Setting:
    rows: int
    share: float
    groups: int | None = None
    shift: float = 1.5

    @property
    def roc_auc(self) -> float:
        return ndtr(self.shift / np.sqrt(2))

    @property
    def threshold(self) -> float:
        share = self.share
        return brentq(lambda cut: share * ndtr(self.shift - cut) + (1 - share) * ndtr(-cut) - share, -9, 9)

    def probability(self, score: np.ndarray) -> np.ndarray:
        return expit(self.shift * score - self.shift**2 / 2 + logit(self.share))

    def __str__(self) -> str:
        positives = self.rows * self.share
        few = positives < FEW_IN_CLASS or positives * (1 - self.roc_auc) < FEW_MISRANKED
        warns = "yes" if few or (self.groups or FEW_GROUPS) < FEW_GROUPS else ""
        return f"{self.rows:,} | {100 * self.share:g}% | {self.groups or ''} | {self.roc_auc:.3f} | {warns}"


SETTINGS = [
    *(Setting(rows, share) for rows in (200, 2000, 200_000) for share in (0.5, 0.05, 0.002)),
    *(Setting(2000, 0.5, groups) for groups in (10, 50)),
    *(Setting(2000, 0.1, shift=shift) for shift in (2.0, 3.3, 4.4)),
]


def true_values(setting: Setting) -> dict[str, float]:
    share, shift, (score, step) = setting.share, setting.shift, np.linspace(-9, 11, 20_001, retstep=True)
    positives, negatives = (np.exp(-((score - mean) ** 2) / 2) * step / np.sqrt(2 * np.pi) for mean in (shift, 0))
    precision = share * ndtr(shift - score) / (share * ndtr(shift - score) + (1 - share) * ndtr(-score))
    probability, recall = setting.probability(score), ndtr(shift - setting.threshold)
    return dict.fromkeys(("bep", "f1", "precision", "recall"), recall) | {
        "average_precision": positives @ precision,
        "roc_auc": setting.roc_auc,
        "accuracy": 1 - 2 * share * (1 - recall),
        "log_loss": -share * positives @ np.log(probability) - (1 - share) * negatives @ np.log1p(-probability),
    }


def simulated(setting: Setting, rng: np.random.Generator) -> LocalRows:
    key = np.arange(setting.rows, dtype=np.uint64)
    y, shared = (rng.random(setting.rows) < setting.share).astype(np.int8), rng.normal(size=setting.rows)
    group = key % np.uint64(setting.groups) if setting.groups else None
    models = {}
    for name in "ab":
        noise = np.sqrt(0.5) * (shared + rng.normal(size=setting.rows))
        if group is not None:
            noise = np.sqrt(0.9) * noise + np.sqrt(0.1) * rng.normal(size=(setting.groups, 2))[group, y]
        score = setting.shift * y + noise
        models[name] = Predictions((score >= setting.threshold).astype(np.int8), setting.probability(score))
    return LocalRows(
        Sample(Outline("binary", ("a", "b"), ("0", "1"), grouped=group is not None), y, models, key, group)
    )


def tallied(setting: Setting, trials: int) -> Counter[tuple[str, str]]:
    rng, truth, counts = np.random.default_rng(0), true_values(setting), Counter[tuple[str, str]]()
    for trial in range(trials):
        rows = simulated(setting, rng)
        if trial % 20 == 0:
            design = Design("holdout", 0.95, draw(choose_units(rows, 1000, trial), 1000, trial), lambda *_: None)
        found = assess_fixed(rows, design, QUANTITIES)
        for quantity in QUANTITIES:
            name, difference = quantity.metric.name, found.compare(quantity, "a", "b")
            counts[name, "false"] += (
                outcome(quantity.metric, difference.value, difference.p_value, 0.95) != "inconclusive"
            )
            for estimates in found.estimates.values():
                if (estimate := estimates[quantity]).low is not None:
                    counts[name, "given"] += 1
                    counts[name, "covered"] += estimate.low <= truth[name] <= estimate.high
    return counts


def cell(counts: Counter[tuple[str, str]], name: str, trials: int) -> str:
    """Coverage among the intervals given, then false verdicts; starred if under half of the trials gave an interval."""
    given = counts[name, "given"]
    coverage = f"{100 * counts[name, 'covered'] / given:.0f}" if given >= 50 else "–"
    return f"{coverage}{'*' if 50 <= given < trials else ''} / {100 * counts[name, 'false'] / trials:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="per setting; half as many at 200,000 rows")
    most = parser.parse_args().trials
    print("| Rows | Positives | Groups | True AUC | Warns |", " | ".join(q.metric.label for q in QUANTITIES), "|")
    for setting in SETTINGS:
        trials = most // 2 if setting.rows > 2000 else most
        counts = tallied(setting, trials)
        print("|", setting, "|", " | ".join(cell(counts, q.metric.name, trials) for q in QUANTITIES), "|", flush=True)


if __name__ == "__main__":
    main()
