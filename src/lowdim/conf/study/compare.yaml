# Reducers against classifiers, and which gaps are real.
name: compare
_target_: lowdim.studies.compare.Compare
_uses_: [reducer, classifier]
reducers:  # names, null for the run's own, or a name with options
  - none
  - null
  - {name: pca, n_components: auto}
classifiers: [svc, logistic, knn, forest]
regressors: [ridge, svr, knn, forest]  # in their place, for a quantity
validation: auto  # folds up to 10,000 training rows, holdout beyond; or none
folds: 5
repeats: null  # of the folds; null is up to 3, for few rows
