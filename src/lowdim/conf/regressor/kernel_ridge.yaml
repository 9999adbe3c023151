# Kernel ridge regression.
name: kernel_ridge
_target_: lowdim.KernelRidge
alpha: 0.1
kernel: rbf  # or linear, poly
gamma: scale  # follows the data; or a multiple, such as 3*scale; or a number
n_landmarks: null  # so many rows get a weight, which suits many rows; null is all
