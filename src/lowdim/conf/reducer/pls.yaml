# Partial least squares: the directions that covary most with the labels. Needs labels.
name: pls
_target_: lowdim.PLS
n_components: null  # null is ten, or as many as the data allows
