seal: fd35ceb5-23ee5b60
preset: null
metric: auto
calibrate: false
seed: 42
dataset:
  name: mnist_5k
  _target_: lowdim.datasets.Mnist5k
  columns: null
  classes: null
encoder:
  name: auto
  _target_: lowdim.encoders.Auto
prepare:
  scale: auto
  window: 11
  test_size: 0.2
  split: stratified
  max_train: null
  max_test: null
  take: sample
  near_copies: true
reducer:
  name: pca
  _target_: lowdim.PCA
  n_components: 0.95
  whiten: false
  center: auto
  solver: auto
classifier:
  name: svc
  _target_: lowdim.SVC
  C: 1.0
  kernel: rbf
  gamma: scale
  degree: 3
  coef0: 0.0
  tol: 0.001
  class_weight: null
  max_iter: -1
regressor:
  name: ridge
  _target_: lowdim.Ridge
  alpha: auto
choose:
  effort: normal
  max_loss: null
study:
  name: none
  _target_: null
compute:
  n_jobs: null
  memory: null
  device: cpu
  scheduler: null
plot:
  dpi: 110
  format: svg
  map: auto
