# A rolled sheet in three dimensions, labelled by position along the roll.
name: swiss_roll
_target_: lowdim.datasets.SwissRoll
n_samples: 1000
noise: 0.2
threshold: 6.9  # the position at which the class changes
random_state: null  # null follows `seed`
columns: null  # keep only these, by name or position
classes: null  # keep only these
