# A validated grid over the options of the reducer and the classifier.
name: search
_target_: lowdim.studies.search.Search
_uses_: [reducer, classifier]
reducer: null  # such as {n_components: [20, 40]}
classifier: null  # such as {C: [1, 10]}; with both null, a usual grid
regressor: null  # in its place, for a quantity
validation: auto  # folds up to 10,000 training rows, holdout beyond
folds: 5
repeats: null  # of the folds; null is up to 3, for few rows
