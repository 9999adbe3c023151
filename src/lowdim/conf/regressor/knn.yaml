# The mean of the nearest neighbours.
name: knn
_target_: sklearn.neighbors.KNeighborsRegressor
n_neighbors: 5
weights: uniform  # or distance
metric: minkowski  # or cosine
