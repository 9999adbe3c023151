"""The user's arrays.

Each format is an `ArrayFile`, and `opening` chooses it. `beside` finds the labels, groups and IDs
of the rows, `source` makes a data set of them, and `matching` reads new rows for a model.
"""
