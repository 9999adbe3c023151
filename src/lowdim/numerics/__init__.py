"""Row blocks under a memory budget, kernels, threads, devices and Dask workers."""
