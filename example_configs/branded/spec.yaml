# The binary example in a team's own look (breast cancer data of Wolberg, Street and Mangasarian).
title: Tumour classifier sign-off
task: binary
positive: malignant
datasets:
  test: {path: ../binary/truth.csv, id: id, target: diagnosis}
models:
  logreg: {path: ../binary/logreg.csv, probability: p_malignant}
  forest: {path: ../binary/forest.csv, probability: p_malignant}
metrics: [average_precision, recall, precision, roc_auc]
gates:
  - {metric: average_precision, model: forest, beats: logreg}
report:
  author: Model risk team
  notes: |
    forest is proposed as the replacement for logreg.
    A missed tumour costs far more than a second look, so read recall before precision.
  sign_off: [Model owner, Clinical reviewer]
  labels: {recall: sensitivity}
  logo: logo.svg
  paper: Letter
  sections: [comparison, pr, decisions, methods]
  css: brand.css
  templates: templates
