# scikit-learn's 1,797 digits, 8x8.
name: digits
_target_: lowdim.datasets.Digits
columns: null  # keep only these, by name or position
classes: null  # keep only these
