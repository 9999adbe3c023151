# The nearest neighbours vote.
name: knn
_target_: sklearn.neighbors.KNeighborsClassifier
n_neighbors: 5
weights: uniform  # or distance
metric: minkowski  # or cosine
