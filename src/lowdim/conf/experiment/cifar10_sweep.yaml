# @package _global_
# CIFAR-10 from 2,000 to 2,450 dimensions.
defaults:
  - override /dataset: cifar10
  - override /study: sweep

preset: cifar10_sweep
study:
  validation: none
  n_components: [2000, 2050, 2100, 2150, 2200, 2250, 2300, 2350, 2400, 2450]
