# Out-of-bag bootstrap, with .632 and .632+ estimates, on the 178 Italian wines of Forina and others.
# The full-grown tree shows what .632+ corrects: it makes no error on its training rows.
# Training needs the extra `train`.
title: Wine cultivars, out-of-bag bootstrap
task: multiclass
datasets:
  wine: {path: ../data/wine.csv, id: id, target: target}
models:
  tree: {estimator: sklearn.tree.DecisionTreeClassifier}
  discriminant: {estimator: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
validation: {scheme: bootstrap, repeats: 100}
metrics: [error_rate, f1_macro, kappa]
