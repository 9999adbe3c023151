# The original features that tell most about the labels. Needs labels.
name: select
_target_: lowdim.Select
n_components: null  # null is twenty, or all if there are fewer
score: f  # or forward, forest
