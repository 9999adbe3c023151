# The leading components by block Lanczos iteration, in little memory.
name: randomized_pca
_target_: lowdim.PCA
n_components: 0.95  # a count, a variance share, mle, or null for all
whiten: false
center: auto  # true or false; auto leaves rows of unit length, such as embeddings, uncentred
solver: randomized
