# Least squares. After pca or pls, this is PCR or PLS regression.
name: linear
_target_: sklearn.linear_model.LinearRegression
