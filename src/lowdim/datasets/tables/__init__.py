"""The user's tables. Files and DataFrames take one path, in training and in `predict`.

1. `delimited`, `workbook`, `typed` and `frames` give a table's `cells` as Arrow batches. The first
   two find their `header` among the top rows.
2. `gathering` makes its `columns` in one pass: numbers as a matrix, and the rest as text.
   `turning` swaps its rows and columns, and `labelling` adds its labels, also from a `label_file`
   that shares its `ids`, and leaves out `summaries`.
3. `roles` decides what each column is, and `selection` applies the user's wishes.
4. `features` makes the matrix that a model learns from.

`table` joins these for training, and `matching` for a table that must be like another. `values`
and `decimals` hold the rules for text.
"""
