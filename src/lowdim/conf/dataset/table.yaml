# Your table: CSV, TSV, Excel or Parquet, compressed or not.
name: table
_target_: lowdim.datasets.Table
path: ???  # absolute, or from the project's folder
test_path: null  # test rows of their own; null splits `path`
label: null  # the column of classes, by name or position; null for none
group: null  # a column whose rows stay together, such as a patient; null goes by names
drop: []  # columns to set aside
keep: []  # columns to use although they look like IDs or text
categories: []  # columns of numbers that are categories
missing: []  # further words that mean no value, such as <LOD
header: null  # true or false; null tells from the file, as do the next four
delimiter: null
decimal: null
encoding: null
sheet: null
columns: null  # keep only these, by name or position
classes: null  # keep only these
