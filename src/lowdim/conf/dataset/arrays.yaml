# Your arrays: .npy or .npz, dense or SciPy sparse.
name: arrays
_target_: lowdim.datasets.Arrays
path: ???  # absolute, or from the project's folder
test_path: null  # test rows of their own; null splits `path`
array: null  # the rows, if the file holds several tables
label: null  # an array beside the rows, or a file; null for none
test_label: null  # the same for `test_path`, if it differs
group: null  # an array or a file of subjects, whose rows stay together
columns: null  # keep only these, by name or position
classes: null  # keep only these
