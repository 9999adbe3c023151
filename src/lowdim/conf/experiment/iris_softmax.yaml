# @package _global_
# Softmax regression on iris petals.
defaults:
  - override /dataset: iris
  - override /reducer: none
  - override /classifier: softmax

preset: iris_softmax
dataset: {columns: [petal_length, petal_width]}
prepare: {scale: none}
classifier: {learning_rate: 0.05, batch_size: 8, max_iter: 20, tol: null}
