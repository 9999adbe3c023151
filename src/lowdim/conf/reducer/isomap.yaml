# Isomap, for up to 10,000 training rows.
name: isomap
_target_: lowdim.Isomap
n_components: 2
n_neighbors: 10
