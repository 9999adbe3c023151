# @package _global_
# Fuzzy and crisp trees on noisy moons, with their decision regions.
defaults:
  - override /dataset: moons
  - override /reducer: none
  - override /classifier: fuzzy_tree
  - override /study: compare

preset: moons_trees
seed: 42
dataset: {n_samples: 300, noise: 0.5}
prepare: {split: plain}
study:
  reducers: [none]
  # The crisp tree breaks ties at random, and scores 0.70 to 0.77. Seed 0 gives the published 0.75.
  classifiers: [fuzzy_tree, fuzzy_tree_reference, {name: tree, random_state: 0}]
  validation: none
