# A random forest.
name: forest
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
max_depth: null
max_features: sqrt
min_samples_leaf: 1
class_weight: null
