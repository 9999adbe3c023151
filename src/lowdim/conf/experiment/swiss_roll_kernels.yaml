# @package _global_
# The swiss roll through three kernels, side by side.
defaults:
  - override /dataset: swiss_roll
  - override /reducer: kernel_pca
  - override /classifier: logistic
  - override /study: compare

preset: swiss_roll_kernels
seed: 42
dataset: {n_samples: 1000, noise: 0.2, threshold: 6.9}
prepare: {scale: none, test_size: 0, split: plain}
reducer: {n_components: 2, gamma: 0.0433, preimage: same, alpha: 1.0}
study:
  folds: 3
  classifiers: [logistic]
  reducers:
    - {kernel: linear}
    - {kernel: rbf}
    - {kernel: sigmoid, gamma: 0.001}
