# Disease progression after a year, in the diabetes data of Efron, Hastie, Johnstone and Tibshirani.
# The predictions are columns of the dataset's own file.
title: Diabetes progression review
task: regression
datasets:
  test: {path: diabetes.csv, id: id, target: progression}
models:
  tree: {predicted: tree}
  forest: {predicted: forest}
  ridge: {predicted: ridge}
slices:
  - {column: age, edges: [50]}
