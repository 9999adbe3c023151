# 442 patients' ten measurements, and how far their diabetes went in a year. A regression.
name: diabetes
_target_: lowdim.datasets.Diabetes
columns: null  # keep only these, by name or position
classes: null  # keep only these
