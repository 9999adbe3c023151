# Kernel PCA: exact on few rows, through landmarks on many.
name: kernel_pca
_target_: lowdim.KernelPCA
n_components: 0.95  # a count, a share of the variance in feature space, or null for all
kernel: rbf  # or linear, poly, sigmoid, cosine
gamma: scale  # follows the data; or a number
degree: 3
coef0: 1.0
max_exact_rows: 3000
n_landmarks: 1500
preimage: rbf  # or same: the forward kernel, as scikit-learn does
alpha: 0.1  # the pre-image's ridge penalty
