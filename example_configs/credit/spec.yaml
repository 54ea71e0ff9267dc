# A scorecard against a forest on simulated loans. Each model's cut-off is chosen on the validation loans.
title: Credit model review (simulated loans)
task: binary
datasets:
  development: {path: loans.csv, id: id, target: default, where: {part: train}, role: train}
  validation: {path: loans.csv, id: id, target: default, where: {part: validation}, role: validation}
  out_of_time: {path: loans.csv, id: id, target: default, where: {part: test}}
models:
  scorecard: {score: points, higher_means: 0}
  forest: {probability: p_forest}
tune: {metric: cost(10), dataset: validation}
metrics: [gini, ks, lift(0.1), cost(10), psi]
gates:
  - {metric: gini, model: forest, min: 0.4, bound: true}
  - {metric: psi, max: 0.25}
