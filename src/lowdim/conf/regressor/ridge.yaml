# Ridge regression.
name: ridge
_target_: lowdim.Ridge
alpha: auto  # the penalty with the least leave-one-out error; or a number
