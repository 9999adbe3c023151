# k-means in the reduced space. Needs no labels.
name: cluster
_target_: lowdim.studies.cluster.Cluster
_uses_: [reducer]
k: null  # the counts to try; null is 1 to 12
n_clusters: null  # the count to assign rows by; null is the recommended one
n_init: 10
