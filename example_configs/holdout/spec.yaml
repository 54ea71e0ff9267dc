# Repeated hold-out on the diabetes data of Efron, Hastie, Johnstone and Tibshirani: 20 times, train on three quarters
# of the patients and test on the rest. Training needs the extra `train`.
title: Diabetes progression, repeated hold-out
task: regression
datasets:
  diabetes: {path: ../data/diabetes.csv, id: id, target: target}
models:
  tree: {estimator: sklearn.tree.DecisionTreeRegressor, params: {max_depth: 3}}
  neighbours: {estimator: sklearn.neighbors.KNeighborsRegressor, params: {n_neighbors: 15}}
  ridge: {estimator: sklearn.linear_model.Ridge}
validation: {scheme: holdout, test_size: 0.25, repeats: 20}
