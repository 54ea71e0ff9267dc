# Three classifiers on held-out rows of the Wisconsin breast cancer data (Wolberg, Street and Mangasarian).
title: Tumour classifier review
task: binary
positive: malignant
datasets:
  test: {path: truth.csv, id: id, target: diagnosis}
models:
  logreg: {path: logreg.csv, probability: p_malignant}
  tree: {path: tree.csv, probability: p_malignant}
  forest: {path: forest.csv, probability: p_malignant}
slices:
  - {column: mean_radius, edges: [14]}
gates:
  - {metric: roc_auc, model: forest, min: 0.9, bound: true}
  - {metric: average_precision, model: forest, beats: logreg}
