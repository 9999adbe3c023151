# @package _global_
# Does PCA help a forest, or softmax regression? Accuracy and fit times on MNIST.
defaults:
  - override /dataset: mnist
  - override /study: compare

preset: mnist_forest
study:
  reducers: [none, pca]
  classifiers: [forest, softmax]
  validation: none
