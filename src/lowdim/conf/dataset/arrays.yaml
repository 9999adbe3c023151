# Your arrays, dense or sparse: NumPy, MATLAB, AnnData, HDF5, safetensors or libsvm.
name: arrays
_target_: lowdim.datasets.Arrays
path: ???  # absolute, or from the project's folder
test_path: null  # test rows of their own; null splits `path`
array: null  # the rows, if the file holds several tables
label: null  # an array beside the rows, or a file; null for none
task: auto  # classification or regression; auto tells from the labels
label_column: null  # of a table of labels, if it has several that could be
test_label: null  # the same for `test_path`, if it differs
group: null  # an array, a file or a pattern whose rows stay together; null goes by IDs; false for none
transpose: false  # true if the samples are in columns
keep: []  # columns to use although they only record the order of the rows
show: null  # arrays for the report to show beside a row; null is up to eight
columns: null  # keep only these, by name or position
classes: null  # keep only these
