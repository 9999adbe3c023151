# A linear SVM (liblinear).
name: linear_svm
_target_: sklearn.svm.LinearSVC
C: 1.0
class_weight: null
max_iter: 2000
