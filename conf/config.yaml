# The project's defaults. After an edit here, run `dvc exp run` to compose params.yaml again.
defaults:
  - _self_
  - dataset: mnist_5k
  - prepare: default
  - reducer: pca
  - classifier: svc
  - study: none
  - compute: default
  - plot: default
  - experiment: null

seal: ${seal:}  # hashes of conf/ and of the values, so that no edit of either is lost
preset: null  # set by an experiment
seed: 42  # behind every random choice
