"""The user's tables, read in chunks.

`cells` turns a file into rows of text, and `frames` a DataFrame. `grid` finds the header among
them, `values` reads numbers and categories, `roles` decides what each column is, `collector` builds
the matrix, and `table` joins these. `given` adds what came from Python.
"""
