# @package _global_
# Three classifiers on the first 500 MNIST digits, in 20 dimensions.
defaults:
  - override /dataset: mnist
  - override /study: compare

preset: mnist_classifiers
seed: 0  # only the crisp tree depends on it, from 0.54 to 0.60
prepare: {max_train: 500, max_test: 400, take: first}
reducer: {n_components: 20}
study:
  reducers: [pca]
  classifiers: [svc, fuzzy_tree, tree]
