"""From the user's files to one aligned sample per dataset.

`load_dataset` runs these steps, each a function of its arguments alone, so that they also work part by part:

1. `files.reading.read_part` reads one file into a `Table` that knows each row's file and line.
2. `selection.select` applies `where` and finds the rows' ids.
3. `outline.survey` collects distinct values, and `outline.decide_outline` turns their sum into an `Outline`.
4. `assembly.assemble` joins and checks the tables, and gives the `Sample`.
"""

from evalreport.inputs.alone import DatasetRows, read_dataset
from evalreport.inputs.loading import Loaded, load_dataset
from evalreport.inputs.plans import Plan, plan_id_columns, plan_path, read_plan

__all__ = ["DatasetRows", "Loaded", "Plan", "load_dataset", "plan_id_columns", "plan_path", "read_dataset", "read_plan"]
