# @package _global_
# Tune kernel PCA on the swiss roll by the accuracy of logistic regression.
defaults:
  - override /dataset: swiss_roll
  - override /reducer: kernel_pca
  - override /classifier: logistic
  - override /study: search

preset: swiss_roll_search
seed: 42
dataset: {n_samples: 1000, noise: 0.2, threshold: 6.9}
prepare: {scale: none, test_size: 0, split: plain}
reducer: {n_components: 2, gamma: 0.0433, preimage: same, alpha: 1.0}
study:
  folds: 3
  reducer:
    kernel: [rbf, sigmoid]
    gamma:  # evenly from 0.03 to 0.05
      [0.03, 0.0322222, 0.0344444, 0.0366667, 0.0388889, 0.0411111, 0.0433333, 0.0455556, 0.0477778, 0.05]
