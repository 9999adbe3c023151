# Exact PCA, by the method that suits the data's shape.
name: pca
_target_: lowdim.PCA
n_components: 0.95  # a count, a variance share, mle, or null for all
whiten: false
center: auto  # true or false; auto leaves rows of unit length, such as embeddings, uncentred
solver: auto  # or covariance, gram, randomized, incremental
