"""A whole run in one process, with no project: `lowdim.run`, on which `lowdim run` stands."""
