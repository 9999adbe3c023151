# Support vector regression (libsvm).
name: svr
_target_: lowdim.SVR
C: 1.0
epsilon: 0.1  # in standard deviations of the target
kernel: rbf  # or linear, poly, sigmoid
gamma: scale
max_iter: 10000000
