# A random forest.
name: forest
_target_: lowdim.ForestRegressor
n_estimators: 100
max_depth: null
max_features: 0.33  # the share that each split may choose from
min_samples_leaf: 1
