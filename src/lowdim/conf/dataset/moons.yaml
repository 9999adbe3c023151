# Two interleaved half circles.
name: moons
_target_: lowdim.datasets.Moons
n_samples: 500
noise: 0.25
random_state: null  # null follows `seed`
columns: null  # keep only these, by name or position
classes: null  # keep only these
