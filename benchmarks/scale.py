"""Many classes and many pairs, each to HTML and PDF: .venv/bin/python benchmarks/scale.py"""

import json

from process import hardware, job, run

JOBS = {
    "1,000 classes by 50,000 rows, probabilities": ("many_probabilities", 50_000),
    "20,000 classes by 200,000 rows, labels": ("many_labels", 200_000),
    "Dunn and silhouette, 50,000 rows by 10 features": ("distances", 50_000),
    "Adjusted Rand, 1,000,000 rows": ("pairs", 1_000_000),
}


def check_adjusted_rand() -> None:
    import pandas as pd
    from sklearn.metrics import adjusted_rand_score

    folder = job("pairs", 1_000_000)
    data = pd.read_parquet(folder / "data.parquet")
    ours = json.loads((folder / "out" / "results.json").read_text())["metrics"][0]["value"]
    print(f"Adjusted Rand: {ours!r}; scikit-learn: {adjusted_rand_score(data.y, data.p)!r}")


if __name__ == "__main__":
    print(hardware())
    for title, arguments in JOBS.items():
        print(f"| {title} | {run(job(*arguments))} |", flush=True)
    check_adjusted_rand()
