# Four traits of each digit in the optical digits data (Alpaydin and Kaynak), derived from its label.
title: Digit traits review
task: multilabel
datasets:
  test: {path: truth.csv, id: id, target: [even, prime, above_four, looped]}
models:
  logreg: {path: logreg.csv, probability: "{class}"}
  neighbours: {path: neighbours.csv, probability: "{class}"}
