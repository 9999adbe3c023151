# @package _global_
# The published MNIST sweep: 20 variance targets, scored on the first 1,000 test rows.
defaults:
  - override /dataset: mnist
  - override /study: sweep

preset: mnist_sweep
prepare: {max_test: 1000, take: first}
study:
  validation: none
  n_components:  # evenly from 0.50 to 0.99
    [0.5, 0.5257894737, 0.5515789474, 0.5773684211, 0.6031578947,
     0.6289473684, 0.6547368421, 0.6805263158, 0.7063157895, 0.7321052632,
     0.7578947368, 0.7836842105, 0.8094736842, 0.8352631579, 0.8610526316,
     0.8868421053, 0.9126315789, 0.9384210526, 0.9642105263, 0.99]
