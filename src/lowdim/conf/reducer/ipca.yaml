# PCA batch by batch: exact up to 4,096 features, a truncated SVD beyond.
name: ipca
_target_: lowdim.PCA
n_components: 0.95  # a count, a variance share, mle, or null for all
whiten: false
center: auto  # true or false; auto leaves rows of unit length, such as embeddings, uncentred
solver: incremental
batch_size: null  # rows; null follows the width
