# @package _global_
# The margin between two iris species, by subgradient descent.
defaults:
  - override /dataset: iris
  - override /reducer: none
  - override /classifier: subgradient_svm

preset: iris_margin
dataset: {classes: [setosa, versicolor], columns: [petal_length, petal_width]}
prepare: {scale: none}
classifier: {C: 0.1, step: 0.001, max_iter: 500, tol: null}
