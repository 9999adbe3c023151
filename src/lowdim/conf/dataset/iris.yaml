# Fisher's 150 irises: sepal_length, sepal_width, petal_length and petal_width.
name: iris
_target_: lowdim.datasets.Iris
columns: null  # keep only these, by name or position
classes: null  # keep only these
