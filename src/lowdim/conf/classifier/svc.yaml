# A kernel SVM with libsvm's optimum, on all cores.
name: svc
_target_: lowdim.SVC
C: 1.0
kernel: rbf  # or linear, poly, sigmoid
gamma: scale
degree: 3
coef0: 0.0
tol: 0.001
class_weight: null  # or balanced
max_iter: -1  # -1 stops a pair of classes after ten million steps
