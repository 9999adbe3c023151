# Locally linear embedding, for up to 10,000 training rows.
name: lle
_target_: lowdim.LLE
n_components: 2
n_neighbors: 10
reg: 0.001
