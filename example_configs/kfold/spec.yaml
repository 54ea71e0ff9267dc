# Ten-fold cross-validation on the Wisconsin breast cancer data (Wolberg, Street and Mangasarian).
# Training needs the extra `train`.
title: Tumour classifiers, ten-fold cross-validation
task: binary
positive: malignant
datasets:
  tumours:
    path: ../data/breast_cancer.csv
    id: id
    target: target
    # A few features only: with all thirty, every model is nearly perfect and the curves coincide.
    features: [mean_texture, mean_smoothness, mean_symmetry, mean_compactness, area_error]
models:
  tree: {estimator: sklearn.tree.DecisionTreeClassifier, params: {min_samples_leaf: 25}}
  naive_bayes: {estimator: sklearn.naive_bayes.GaussianNB}
  logreg: {estimator: sklearn.linear_model.LogisticRegression}
validation: {scheme: kfold, folds: 10}
