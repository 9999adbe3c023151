# MNIST: 60,000 + 10,000 digits, 28x28. Needs lowdim[torch].
name: mnist
_target_: lowdim.datasets.Mnist
columns: null  # keep only these, by name or position
classes: null  # keep only these
