# Kernel ridge regression.
name: kernel_ridge
_target_: lowdim.KernelRidge
alpha: 0.1
kernel: rbf  # or linear, poly
gamma: scale  # follows the data; or a number
