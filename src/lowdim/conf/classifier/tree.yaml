# A decision tree.
name: tree
_target_: sklearn.tree.DecisionTreeClassifier
criterion: gini
max_depth: null
min_samples_leaf: 1
class_weight: null
