# A linear SVM by subgradient descent. Streams its rows.
name: subgradient_svm
_target_: lowdim.SubgradientSVM
C: 1.0
step: auto  # or a fixed size
max_iter: 5000  # epochs
batch_size: 256
tol: 0.002  # null runs every epoch
