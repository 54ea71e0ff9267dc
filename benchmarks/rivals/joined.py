"""The benchmark's files as one table, the way a pandas user would join them."""

from pathlib import Path

import pandas as pd

MODELS = ["a", "b", "c"]


def joined(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(folder / "truth.csv")
    for model in MODELS:
        table = table.merge(pd.read_csv(folder / f"{model}.csv").rename(columns={"p": model}), on="id")
    return table
