"""lowdim beside its peers, in one run. `make bench` prints the tables of docs/."""
