# Linear discriminant analysis. Needs labels.
name: lda
_target_: lowdim.LDA
n_components: null  # null is the classes less one
shrinkage: auto  # or from 0 to 1
