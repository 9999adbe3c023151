# libsvm itself, on one core.
name: svc_reference
_target_: sklearn.svm.SVC
C: 1.0
kernel: rbf  # or linear, poly, sigmoid
gamma: scale
degree: 3
coef0: 0.0
tol: 0.001
class_weight: null  # or balanced
max_iter: 10000000  # without a bound, unscaled data can seem to hang
