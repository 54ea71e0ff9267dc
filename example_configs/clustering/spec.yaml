# Three clusterings of the iris data (Anderson; Fisher), against the species and on the measurements alone.
title: Iris clustering review
task: clustering
noise: -1
datasets:
  iris:
    path: iris.csv
    id: id
    target: species
    features: [sepal_length, sepal_width, petal_length, petal_width]
models:
  kmeans: {predicted: kmeans}
  average_linkage: {predicted: average_linkage}
  dbscan: {predicted: dbscan}
