# What the run may use. Only `device` can change a result.
n_jobs: null  # threads; null is all cores
memory: null  # such as 512MB; null is half of what the machine or container has
device: cpu  # or cuda
scheduler: null  # a Dask scheduler's address, or local
