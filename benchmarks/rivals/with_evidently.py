"""The review in evidently: its classification preset for each model, as HTML. No slices, intervals, tests or PDF."""

import sys
from pathlib import Path

from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset
from joined import MODELS, joined

folder = Path(sys.argv[1])
table = joined(folder)
for model in MODELS:
    definition = DataDefinition(classification=[BinaryClassification(target="y", prediction_probas=model)])
    data = Dataset.from_pandas(table[["y", model]], data_definition=definition)
    Report([ClassificationPreset()]).run(data).save_html(str(folder / f"evidently-{model}.html"))
