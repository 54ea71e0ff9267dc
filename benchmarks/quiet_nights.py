"""How often does an unchanged model with 0.2% positives fail `max_drop`?

.venv/bin/python benchmarks/quiet_nights.py
"""

from collections import Counter
from datetime import date, timedelta
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

import evalreport

NIGHTS, ROWS, POSITIVES, MAX_DROP = 365, 50_000, 0.002, 0.01
METRICS = ["average_precision", "roc_auc", "recall"]

rng, failed = np.random.default_rng(0), Counter[str]()
with TemporaryDirectory() as folder:
    for night in range(NIGHTS):
        y = rng.random(ROWS) < POSITIVES
        batch = pd.DataFrame({"y": y, "p": expit(rng.normal(size=ROWS) + 2.5 * y - 2.5)})
        spec = {
            "task": "binary",
            "datasets": {"batch": {"path": batch, "target": "y"}},
            "models": {"m": {"probability": "p"}},
            "metrics": METRICS,
            "history": f"{folder}/history",
            "gates": [{"metric": name, "max_drop": MAX_DROP} for name in METRICS],
        }
        today = str(date(2026, 1, 1) + timedelta(night))
        results = evalreport.run(spec, f"{folder}/out", formats="json", variables={"today": today})
        failed.update(gate.metric for gate in results.gates if not gate.passed)
for name in METRICS:
    print(f"{name}: failed on {failed[name]} of {NIGHTS} nights")
