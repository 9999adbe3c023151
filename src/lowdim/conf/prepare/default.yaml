# How rows are split and scaled. All is learned from the training rows.
scale: auto  # unit, standard, center, log, none; per row l2, snv, msc, derivative1, derivative2
window: 11  # the points of a spectrum that a derivative is fitted to
test_size: 0.2  # unless the data has its own split; 0 trains on all rows
split: stratified  # or plain: scikit-learn's train_test_split and unshuffled folds
max_train: null  # use at most this many rows
max_test: null
take: sample  # which ones: a stratified sample, or the first
near_copies: true  # keep near copies of a row on one side, in your own data
