# @package _global_
# The elbow of three tight groups.
defaults:
  - override /dataset: blobs
  - override /reducer: none
  - override /study: cluster

preset: blobs_elbow
dataset: {n_samples: 30, centers: [[1, 1], [3.5, 3.5], [6, 6]], cluster_std: 0.3}
prepare: {test_size: 0}
study:
  k: [1, 2, 3, 4, 5, 6, 7, 8, 9]
