# UCI's optical digits: 3,823 + 1,797 digits, 8x8.
name: optdigits
_target_: lowdim.datasets.Optdigits
columns: null  # keep only these, by name or position
classes: null  # keep only these
