# Fashion-MNIST: 60,000 + 10,000 garments, 28x28. Needs lowdim[torch].
name: fashion_mnist
_target_: lowdim.datasets.FashionMnist
columns: null  # keep only these, by name or position
classes: null  # keep only these
