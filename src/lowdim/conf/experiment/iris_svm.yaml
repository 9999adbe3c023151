# @package _global_
# A linear SVC on iris.
defaults:
  - override /dataset: iris
  - override /reducer: none

preset: iris_svm
seed: 42
prepare: {scale: none, split: plain}
classifier: {kernel: linear}
