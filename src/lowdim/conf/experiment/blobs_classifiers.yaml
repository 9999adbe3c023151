# @package _global_
# The decision regions of four classifiers on overlapping blobs.
defaults:
  - override /dataset: blobs
  - override /reducer: none
  - override /study: compare

preset: blobs_classifiers
seed: 42
dataset: {n_samples: 150, centers: [[0, 5], [10, 20], [20, 5]], cluster_std: [10, 5, 10]}
study:
  reducers: [none]
  classifiers: [fuzzy_tree, tree, svc, forest]
