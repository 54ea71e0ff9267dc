# Four classifiers ranked across four datasets, with Friedman's test and the critical-difference diagram.
# Training needs the extra `train`.
title: Four classifiers on four datasets
task: multiclass
datasets:
  iris: {path: ../data/iris.csv, id: id, target: target}              # Anderson; Fisher
  wine: {path: ../data/wine.csv, id: id, target: target}              # Forina and others
  tumours: {path: ../data/breast_cancer.csv, id: id, target: target}  # Wolberg, Street and Mangasarian
  digits: {path: ../data/digits.csv, id: id, target: target}          # Alpaydin and Kaynak
models:
  tree: {estimator: sklearn.tree.DecisionTreeClassifier}
  naive_bayes: {estimator: sklearn.naive_bayes.GaussianNB}
  neighbours: {estimator: sklearn.neighbors.KNeighborsClassifier}
  svm: {estimator: sklearn.svm.SVC}
validation: {scheme: kfold, folds: 5}
metrics: [accuracy, f1_macro]
