# Your table: CSV, TSV, Excel, Parquet, Feather, JSON Lines or ARFF.
name: table
_target_: lowdim.datasets.Table
path: ???  # absolute, or from the project's folder
test_path: null  # test rows of their own; null splits `path`
label: null  # the column to predict, by name or position, or a file; null for none
task: auto  # classification or regression; auto tells from the labels
label_column: null  # of a file of labels, if it has several that could be
test_label: null  # a file of labels for `test_path`, if it has its own
transpose: null  # true if the samples are in columns; null tells from the label
group: null  # a column or a pattern whose rows stay together; null goes by IDs; false for none
drop: []  # columns to set aside
keep: []  # columns to use although they look like IDs or text
text: null  # columns of text to encode, or true for all; null if an encoder is named or there is no other
show: null  # columns for the report to show beside a row; null is those set aside
categories: []  # columns of numbers that are categories
missing: []  # further words that mean no value, such as <LOD
header: null  # true or false; null tells from the file, as do the next four
delimiter: null
decimal: null
encoding: null
sheet: null
columns: null  # keep only these, by name or position
classes: null  # keep only these
