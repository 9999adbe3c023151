# Exact PCA through torch, on `compute.device`. Needs lowdim[torch].
name: torch_pca
_target_: lowdim.TorchPCA
n_components: 0.95  # a count, a variance share, mle, or null for all
whiten: false
center: auto  # true or false; auto leaves rows of unit length, such as embeddings, uncentred
