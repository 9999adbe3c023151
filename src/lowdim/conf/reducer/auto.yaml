# The best of pca, pls, lda, select and none, and of the scalings. Without labels, pca.
# An option that you set stays fixed, and leaves only the reducers that take it.
name: auto
_target_: null
n_components: auto  # the fewest that are enough; or a count, or a variance share
whiten: auto
center: auto
