"""From a spec and its files to one aligned sample per dataset.

`dataset.load_dataset` runs these steps, each a function of its arguments alone, so that they also work part by part:

1. `sources` reads each file into a `Table` that knows each row's file and line.
2. `selection.select` applies `where` and finds the rows' ids.
3. `outline.survey` collects distinct values, and `outline.decide_outline` turns their sum into an `Outline`.
4. `joining.assembly.assemble` joins and checks the tables, and gives the `Sample`.
"""
