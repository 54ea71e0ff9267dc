"""Evaluates 50 million rows of Parquet on workers held to 2 GB each: python benchmarks/cluster.py [--rows N].

The truth and two models' predictions are part files, each source in an order of its own, joined on id.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.config
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from distributed import Client
from process import EVALREPORT, WORK, hardware, measure
from scipy.special import expit

from evalreport.cluster.connection import local_cluster

SKILLS = {"a": 1.5, "b": 1.6}
ROWS_PER_FILE = 1_000_000
# On disk, as files and as what workers spill, with room to spare.
BYTES_PER_ROW = 300
SPEC = {
    "task": "binary",
    "datasets": {"test": {"path": "truth", "id": "id", "target": "y"}},
    "models": {name: {"path": name, "probability": "p"} for name in SKILLS},
}


def make_data(rows: int, folder: Path) -> dict[str, float]:
    """Returns each model's exact ROC AUC, by the rank-sum formula."""
    rng = np.random.default_rng(0)
    y, shared, exact = (rng.random(rows) < 0.2).astype(np.int8), rng.normal(size=rows), {}

    def parts(name: str) -> Iterator[tuple[Path, np.ndarray]]:
        (folder / name).mkdir()
        for number, ids in enumerate(np.array_split(rng.permutation(rows), -(-rows // ROWS_PER_FILE))):
            yield folder / name / f"part-{number:04}.parquet", ids

    for file, ids in parts("truth"):
        pq.write_table(pa.table({"id": ids, "y": y[ids]}), file, use_dictionary=False)
    for name, skill in SKILLS.items():
        p = expit(skill * (skill * y + 0.8 * shared + 0.6 * rng.normal(size=rows)) - skill**2 / 2 + np.log(0.25))
        for file, ids in parts(name):
            pq.write_table(pa.table({"id": ids, "p": p[ids]}), file, use_dictionary=False)
        negatives, positives = np.sort(p[y == 0]), np.sort(p[y == 1])
        below = sum(int(np.searchsorted(negatives, positives, side).sum()) for side in ("left", "right"))
        exact[name] = below / (2 * len(negatives) * len(positives))
    (folder / "spec.yaml").write_text(yaml.safe_dump(SPEC, sort_keys=False))
    return exact


def peak_bytes(pid: int) -> int:
    """The most memory that a process has held, as Linux records it."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--workers", type=int, default=4)
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    if shutil.disk_usage(WORK).free < (needed := BYTES_PER_ROW * options.rows):
        sys.exit(f"This needs {needed / 1e9:.0f} GB free in {WORK}.")

    with TemporaryDirectory(prefix="cluster-", dir=WORK) as scratch, dask.config.set(temporary_directory=scratch):
        folder = Path(scratch)
        with ProcessPoolExecutor(1) as apart:
            # On Linux a child's peak memory starts from its parent's.
            exact = apart.submit(make_data, options.rows, folder).result()
        with local_cluster(options.workers, "2 GB") as cluster, Client(cluster) as client:
            pids, load = client.run(os.getpid), psutil.getloadavg()[0]
            arguments = ["run", folder / "spec.yaml", "--out", folder / "out", "--scheduler", cluster.scheduler_address]
            cost = measure([EVALREPORT, *arguments])
            if client.run(os.getpid) != pids:
                sys.exit("A worker was restarted, most likely for passing its memory limit.")
            peak = max(map(peak_bytes, pids.values()))
            busy = sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids.values())
        results = json.loads((folder / "out" / "results.json").read_text())

    (dataset,) = results["datasets"]
    found = {r["model"]: r["value"] for r in results["metrics"] if r["metric"] == "roc_auc"}
    error, bound = max(abs(found[name] - exact[name]) for name in SKILLS), dataset["roc_auc_error_bound"] or 0
    print(f"{hardware()}; load {load:.1f} before the run")
    print(f"{dataset['rows']['evaluated']:,} rows on {options.workers} workers of 2 GB")
    print(f"client: {cost}")
    print(f"workers: {busy:.0f} s of CPU in all, at most {peak / 1e9:.2f} GB each")
    print(f"ROC AUC: off by {error:.2g}, within a bound of {bound:.2g}")
    if dataset["rows"]["evaluated"] != options.rows or error > bound + 1e-12 or bound > 1e-5 or peak > 2e9:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
