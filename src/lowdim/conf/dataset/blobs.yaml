# Gaussian clusters.
name: blobs
_target_: lowdim.datasets.Blobs
n_samples: 500
n_features: 2
centers: 3  # a count, or a list of points
cluster_std: 1.0  # one, or one per centre
random_state: null  # null follows `seed`
columns: null  # keep only these, by name or position
classes: null  # keep only these
