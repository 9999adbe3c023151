# Softmax regression by Adam. Streams its rows. Needs lowdim[torch].
name: softmax
_target_: lowdim.SoftmaxClassifier
C: 1.0
learning_rate: 0.005
max_iter: 5000  # epochs
batch_size: 256
tol: 0.001  # null runs every epoch
