# Logistic regression.
name: logistic
_target_: sklearn.linear_model.LogisticRegression
C: 1.0
class_weight: null
max_iter: 2000
