# CIFAR-10: 50,000 + 10,000 colour photos, 32x32. Needs lowdim[torch].
name: cifar10
_target_: lowdim.datasets.Cifar10
columns: null  # keep only these, by name or position
classes: null  # keep only these
