# The score against dimensions, and the fewest that are enough.
name: sweep
_target_: lowdim.studies.sweep.Sweep
_uses_: [reducer, classifier]
n_components: null  # a list of counts or variance shares; null fits a grid to the data
max_loss: null  # the score, or the share of an error, that you would give up; null is one standard error
validation: auto  # folds up to 10,000 training rows, holdout beyond; or none
folds: 5
repeats: null  # of the folds; null is up to 3, for few rows
