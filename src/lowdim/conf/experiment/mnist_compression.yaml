# @package _global_
# MNIST at 95% of its variance, with originals beside reconstructions.
defaults:
  - override /dataset: mnist

preset: mnist_compression
reducer: {n_components: 0.95}
