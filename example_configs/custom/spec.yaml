# Three assistants, each asked 200 prompts three times. The judge's scores, costs and latencies are simulated.
title: Assistant review (simulated data)
task: custom
datasets:
  prompts: {path: prompts.csv, id: id}
models:
  small: {path: answers.csv, where: {model: small}, runs: seed}
  tuned: {path: answers.csv, where: {model: tuned}, runs: seed}
  large: {path: answers.csv, where: {model: large}, runs: seed}
measures:
  quality: {column: judge, better: higher}
  cents: {column: cents, better: lower}
  p95 latency: {column: ms, quantile: 0.95, better: lower}
slices: [topic]
gates:
  - {metric: p95 latency, max: 2500}
