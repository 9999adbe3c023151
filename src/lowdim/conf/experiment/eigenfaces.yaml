# @package _global_
# The 150 leading faces of LFW. For your own: -S dataset=images -S dataset.path=...
defaults:
  - override /dataset: lfw

preset: eigenfaces
reducer: {n_components: 150}
