# The fuzzytree package's tree, for up to 50,000 values.
name: fuzzy_tree_reference
_target_: lowdim.ReferenceFuzzyTree
fuzziness: 0.8  # half a split's width, in standard deviations
criterion: gini  # or entropy
max_depth: null
min_membership_split: 2.0
min_membership_leaf: 1.0
min_impurity_decrease: 0.0
