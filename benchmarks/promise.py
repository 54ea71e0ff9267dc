"""Do 95% intervals cover, and are equal models told apart at most 5% of the time?

    .venv/bin/python benchmarks/promise.py [--part binary classes splits] [--intervals textbook]

Two equally good models score simulated rows whose true values are known. Each cell is the coverage, then the share
of trials with a verdict, in percent.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from evalreport.inference.estimates import Design, Quantity
from evalreport.inference.fixed import assess_fixed
from evalreport.inference.resampling import choose_units, draw
from evalreport.inference.verdicts import outcome
from evalreport.metrics import resolve
from evalreport.sample import Outline, Predictions, Sample
from evalreport.schemes import SCHEMES
from evalreport.tallies.rows import LocalRows
from evalreport.tasks import TASKS

TWO_CLASSES = Outline("binary", ("a", "b"), ("0", "1"), has_positive=True)


@dataclass(frozen=True)
class Binary:
    """Correlated normal scores, the positives' shifted up. The threshold flags as many rows as are positive."""

    positives: int
    auc: float = 0.86
    share: float = 0.05
    # A tenth of the noise is shared in a group.
    groups: int = 0
    # Log-normal, and unrelated to the rows.
    weighted: bool = False
    # Each run has noise of its own, and a shift that varies by a tenth.
    runs: int = 1

    scheme = None
    metrics = ("roc_auc", "average_precision", "bep", "f1", "precision", "recall", "accuracy", "log_loss", "ks", "ece")

    def __str__(self) -> str:
        extras = [f"{self.groups} groups"] * bool(self.groups) + ["weights"] * self.weighted
        extras += [f"{self.runs} runs"] * (self.runs > 1)
        return ", ".join([f"{self.positives:,} of {round(self.positives / self.share):,}", f"AUC {self.auc}", *extras])

    @cached_property
    def shift(self) -> float:
        return np.sqrt(2) * ndtri(self.auc)

    @cached_property
    def threshold(self) -> float:
        return brentq(lambda cut: self.share * (ndtr(self.shift - cut) - 1) + (1 - self.share) * ndtr(-cut), -9, 9)

    def probability(self, score: np.ndarray) -> np.ndarray:
        return expit(self.shift * score - self.shift**2 / 2 + logit(self.share))

    def truth(self) -> Mapping[str, float]:
        nodes, weights = np.polynomial.hermite_e.hermegauss(21 if self.runs > 1 else 1)
        each = [self._values(self.shift * (1 + node / 10)) for node in nodes]
        return dict(zip(self.metrics, np.average(each, axis=0, weights=weights), strict=True))

    def _values(self, shift: float) -> list[float]:
        share, (score, step) = self.share, np.linspace(-9, 13, 20_001, retstep=True)
        pos, neg = (np.exp(-((score - mean) ** 2) / 2) * step / np.sqrt(2 * np.pi) for mean in (shift, 0))
        tp, fp = share * ndtr(shift - score), (1 - share) * ndtr(-score)
        found, alarms = share * ndtr(shift - self.threshold), (1 - share) * ndtr(-self.threshold)
        p = self.probability(score).clip(1e-16, 1 - 1e-16)
        misses = np.bincount((p * 10).astype(int).clip(max=9), p * (share * pos + (1 - share) * neg) - share * pos)
        return [
            ndtr(shift / np.sqrt(2)),
            pos @ (tp / (tp + fp)),
            tp[np.abs(tp + fp - share).argmin()] / share,
            2 * found / (found + alarms + share),
            found / (found + alarms),
            found / share,
            1 - alarms - (share - found),
            -share * pos @ np.log(p) - (1 - share) * neg @ np.log1p(-p),
            abs(2 * ndtr(shift / 2) - 1),
            np.abs(misses).sum().round(9),
        ]

    def sample(self, rng: np.random.Generator) -> Sample:
        key = np.arange(rows := round(self.positives / self.share), dtype=np.uint64)
        y, shared = (rng.random(rows) < self.share).astype(np.int8), rng.normal(size=rows)
        group = key % np.uint64(self.groups) if self.groups else None

        def run() -> Predictions:
            noise = np.sqrt(0.5) * (shared + rng.normal(size=rows))
            if group is not None:
                noise = np.sqrt(0.9) * noise + np.sqrt(0.1) * rng.normal(size=(self.groups, 2))[group, y]
            score = self.shift * (1 + (self.runs > 1) * rng.normal() / 10) * y + noise
            return Predictions((score >= self.threshold).astype(np.int8), self.probability(score))

        models = {name: replace(run(), later_runs=tuple(run() for _ in range(self.runs - 1))) for name in "ab"}
        runs = tuple((name, tuple(map(str, range(self.runs)))) for name in models if self.runs > 1)
        outline = replace(TWO_CLASSES, grouped=bool(self.groups), weighted=self.weighted, runs=runs)
        return Sample(outline, y, models, key, group, rng.lognormal(0, 0.7, rows) if self.weighted else None)


@dataclass(frozen=True)
class Classes:
    """Three classes among 500 rows, one of them rare. Each model errs on rows of its own, evenly over the others."""

    rarest: int
    accuracy: float

    scheme = None
    metrics = ("f1_macro", "recall_macro", "balanced_accuracy", "f1_weighted")

    def __str__(self) -> str:
        return f"{self.rarest} of 500, accuracy {self.accuracy}"

    @property
    def shares(self) -> np.ndarray:
        return np.array([0.6, 0.4 - self.rarest / 500, self.rarest / 500])

    def truth(self) -> Mapping[str, float]:
        shares, right = self.shares, self.accuracy
        f1 = 2 * right * shares / (shares + right * shares + (1 - right) * (1 - shares) / 2)
        return dict(zip(self.metrics, (f1.mean(), right, right, f1 @ shares), strict=True))

    def sample(self, rng: np.random.Generator) -> Sample:
        y = rng.choice(3, 500, p=self.shares)
        models = {m: Predictions((y + (rng.random(500) > self.accuracy) * rng.integers(1, 3, 500)) % 3) for m in "ab"}
        return Sample(Outline("multiclass", ("a", "b"), tuple("xyz")), y, models, np.arange(500, dtype=np.uint64))


@dataclass(frozen=True)
class Retrained:
    """Nearest-mean classifiers, each on five features of its own. The truth is the mean over fresh training sets."""

    scheme: str
    repeats: int
    folds: int
    rows: int = 300
    share: float = 0.5

    metrics = ("roc_auc", "accuracy")

    def __str__(self) -> str:
        splits = f"{self.repeats} × {self.folds}" if self.scheme == "kfold" else self.repeats
        return f"{self.scheme} {splits}, {round(self.rows * self.share)} of {self.rows}"

    def _data(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = (rng.random(self.rows) < self.share).astype(np.int8)
        return y, rng.normal(size=(2, self.rows, 5)) + 0.5 * y[:, None]

    def _splits(
        self, y: np.ndarray, rng: np.random.Generator
    ) -> Iterator[tuple[tuple[str, ...], np.ndarray, np.ndarray]]:
        for repeat in range(self.repeats):
            fold = np.lexsort((rng.random(self.rows), y)).argsort() % self.folds
            for tested in range(self.folds if self.scheme == "kfold" else 1):
                train = (
                    rng.choice(self.rows, self.rows) if self.scheme == "bootstrap" else np.flatnonzero(fold != tested)
                )
                yield (str(repeat), str(tested)), train, np.setdiff1d(np.arange(self.rows), train)

    @staticmethod
    def _fit(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        negative, positive = x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)
        direction = (positive - negative) / np.linalg.norm(positive - negative)
        return direction, direction @ (positive + negative) / 2

    def truth(self) -> Mapping[str, float]:
        rng, found = np.random.default_rng(1), []
        for _ in range(3000):
            y, (x, _) = self._data(rng)
            train = next(self._splits(y, rng))[1]
            direction, cut = self._fit(x[train], y[train])
            shift = direction.sum() / 2
            found.append((ndtr(shift / np.sqrt(2)), self.share * ndtr(shift - cut) + (1 - self.share) * ndtr(cut)))
        return dict(zip(self.metrics, np.mean(found, axis=0), strict=True))

    def sample(self, rng: np.random.Generator) -> Sample:
        y, features = self._data(rng)
        names, trains, tests = zip(*self._splits(y, rng), strict=True)
        models = {}
        for model, x in zip("ab", features, strict=True):
            fits = (self._fit(x[train], y[train]) for train in trains)
            score = np.concatenate(
                [x[test] @ direction - cut for test, (direction, cut) in zip(tests, fits, strict=True)]
            )
            models[model] = Predictions((score >= 0).astype(np.int8), score=score)
        rows, split = np.concatenate(tests), np.repeat(np.arange(len(tests)), list(map(len, tests)))
        return Sample(replace(TWO_CLASSES, splits=names), y[rows], models, rows.astype(np.uint64), split=split)


Setting = Binary | Classes | Retrained
PARTS: dict[str, list[Setting]] = {
    "binary": [
        *(Binary(positives, auc) for auc in (0.86, 0.6, 0.99) for positives in (5, 10, 20, 100)),
        *(Binary(100, 0.999), Binary(100, share=0.5), Binary(1000, share=0.5), Binary(100, share=0.004)),
        *(Binary(positives, weighted=True) for positives in (10, 100)),
        *(Binary(positives, share=0.25, groups=groups) for positives, groups in ((20, 10), (500, 10), (500, 50))),
        *(Binary(positives, share=0.25, runs=runs) for positives, runs in ((20, 3), (500, 3), (500, 5), (500, 10))),
    ],
    "classes": [Classes(rarest, accuracy) for accuracy in (0.8, 0.98) for rarest in (5, 20, 100)],
    "splits": [
        *(Retrained("kfold", *cut) for cut in ((1, 10), (1, 5), (5, 10), (5, 2))),
        Retrained("kfold", 1, 5, share=0.05),
        Retrained("holdout", 15, 4),
        Retrained("bootstrap", 100, 2),
    ],
}


def table_row(setting: Setting, trials: int, adjusted: bool) -> Iterator[str]:
    """Coverage is among the intervals given. Last comes the first metric's width, as a share of the textbook's."""
    rng, truth, counts = np.random.default_rng(0), setting.truth(), Counter[tuple[str, str]]()
    for trial in range(trials):
        rows = LocalRows(setting.sample(rng))
        quantities = [Quantity(resolve(name, TASKS[rows.outline.task].metrics)) for name in setting.metrics]
        if trial % 20 == 0 or setting.scheme:
            resamples = draw(choose_units(rows, 1000, trial), 1000, trial)
        ratio = 1 / (setting.folds - 1) if setting.scheme else None
        design = Design(True, 0.95, resamples, lambda *_: None, ratio, adjusted)
        found = (SCHEMES[setting.scheme].assess if setting.scheme else assess_fixed)(rows, design, quantities)
        textbook = replace(found, design=replace(design, adjusted=False))
        for name, quantity in zip(setting.metrics, quantities, strict=True):
            gap = found.compare(quantity, "a", "b")
            counts[name, "false"] += outcome(quantity.metric, gap.value, gap.p_value, 0.95) != "inconclusive"
            for model in "ab":
                if (own := found.estimates[model][quantity]).low is not None:
                    counts[name, "given"] += 1
                    counts[name, "covered"] += own.low <= truth[name] <= own.high
                    if quantity is quantities[0] and (other := textbook.estimates[model][quantity]).low is not None:
                        counts.update(
                            {("width", "own"): own.high - own.low, ("width", "other"): other.high - other.low}
                        )
    for name in setting.metrics:
        coverage = 100 * counts[name, "covered"] / (counts[name, "given"] or 1)
        yield f"{coverage:.0f} / {100 * counts[name, 'false'] / trials:.1f}"
    yield f"{counts['width', 'own'] / counts['width', 'other']:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--intervals", choices=("adjusted", "textbook"), default="adjusted")
    asked = parser.parse_args()
    for settings in (PARTS[part] for part in asked.part):
        print("\n| Setting |", " | ".join(settings[0].metrics), "| Width |")
        for setting in settings:
            cells = table_row(setting, asked.trials, asked.intervals == "adjusted")
            print("|", setting, "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
