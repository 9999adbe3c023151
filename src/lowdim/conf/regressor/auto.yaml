# The best of linear, kernel_ridge and ridge on all features, with their main options.
# An option that you set stays fixed, and leaves only the regressors that take it.
name: auto
_target_: null
alpha: auto
