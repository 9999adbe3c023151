"""lowdim beside its peers, in one run. `make bench` prints the tables of docs/."""

import os

# These tie OpenBLAS to an older kernel, which lowers the limit and slows the peers that use it.
# They go before NumPy loads, and only from the benchmarks' own processes.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
