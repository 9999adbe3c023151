# @package _global_
# PCA removes noise from digits.
defaults:
  - override /dataset: digits
  - override /study: denoise

preset: digits_denoise
prepare: {scale: none, test_size: 0}
reducer: {n_components: 0.5}
study: {sigma: 4}
