# Ridge regression.
name: ridge
_target_: lowdim.Ridge
alpha: auto  # the penalty with the least error over folds of its own; or a number
