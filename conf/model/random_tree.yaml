# One unpruned tree that considers a few random columns for each split.
name: random_tree
kind: tree
params:
  criterion: entropy
space:
  min_samples_leaf: {low: 10, high: 300, log: true}
  max_features: {low: 0.1, high: 0.6}
guesses:
  - {min_samples_leaf: 50, max_features: 0.25}
