# Ten classes: the optical digits data (Alpaydin and Kaynak).
title: Digit recogniser review
task: multiclass
datasets:
  test: {path: truth.csv, id: id, target: digit}
models:
  naive_bayes: {path: naive_bayes.csv, probability: "p_{class}"}
  tree: {path: tree.csv, probability: "p_{class}"}
  logreg: {path: logreg.csv, probability: "p_{class}"}
