# One model on a new batch of the optical digits data (Alpaydin and Kaynak) each night, 1 to 8 March.
# Replay the nights to build a history; the last one fails its gates:
#   for day in 1 2 3 4 5 6 7 8; do evalreport run spec.yaml --var today=2026-03-0$day; done
title: Odd-digit detector, night of ${today}
task: binary
vars:
  today: 2026-03-01   # a scheduled spec leaves this out, and gets the real date
datasets:
  batch: {path: "data/${today}.csv", id: id, target: odd}
models:
  production: {probability: p_odd}
metrics: [roc_auc, f1, log_loss]
history: reports/history
gates:
  - {metric: rows, min: 150}
  - {metric: roc_auc, min: 0.9}
  - {metric: f1, max_drop: 0.05}
report:
  formats: [html, pdf, json, md, junit]
