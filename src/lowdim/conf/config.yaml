# The project's defaults. After an edit in this folder, run `dvc exp run` to compose params.yaml again.
# A file such as reducer/pca.yaml holds only the options that you change, such as `n_components: 20`.
defaults:
  - _self_
  - dataset: mnist_5k
  - encoder: auto
  - prepare: default
  - reducer: pca
  - classifier: svc
  - regressor: ridge
  - choose: default
  - study: none
  - compute: default
  - plot: default
  - experiment: null

seal: ${seal:}  # hashes of conf/ and of the values, so that no edit of either is lost
preset: null  # set by an experiment
metric: auto  # that steers the studies and the headline
calibrate: false  # true learns class probabilities from held-out rows
seed: 42  # behind every random choice
