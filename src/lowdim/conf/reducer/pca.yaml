# Exact PCA, by the method that suits the data's shape.
name: pca
_target_: lowdim.PCA
n_components: 0.95  # a count, a variance share, mle, or null for all
whiten: false
solver: auto  # or covariance, gram, randomized, incremental
