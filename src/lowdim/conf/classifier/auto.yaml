# The best of discriminant, svc and a linear model on all features, with their main options.
# An option that you set stays fixed, and leaves only the classifiers that take it.
name: auto
_target_: null
C: auto
kernel: auto
gamma: auto
class_weight: auto
