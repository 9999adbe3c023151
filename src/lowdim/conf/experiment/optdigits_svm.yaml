# @package _global_
# A linear SVM on the 64 pixels of optdigits, and on 20 components.
defaults:
  - override /dataset: optdigits
  - override /classifier: linear_svm
  - override /study: compare

preset: optdigits_svm
prepare: {scale: none}
reducer: {n_components: 20}
study:
  reducers: [none, pca]
  classifiers: [linear_svm, {name: knn, n_neighbors: 1}]
