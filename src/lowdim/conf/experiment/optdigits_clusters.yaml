# @package _global_
# Ten k-means clusters of optdigits, with the elbow and silhouette over k.
defaults:
  - override /dataset: optdigits
  - override /reducer: none
  - override /study: cluster

preset: optdigits_clusters
prepare: {scale: none}
study:
  k: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
  n_clusters: 10
