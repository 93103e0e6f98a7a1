# A pruned decision tree (CART) with the entropy criterion. The hyperparameter names are scikit-learn's.
name: dt
kind: tree
params:
  criterion: entropy
space:
  max_depth: {low: 2, high: 8}
  min_samples_leaf: {low: 25, high: 200, log: true}
  ccp_alpha: {low: 0.00005, high: 0.02, log: true}
guesses:
  - {max_depth: 4, min_samples_leaf: 50, ccp_alpha: 0.002}
  - {max_depth: 2, min_samples_leaf: 50, ccp_alpha: 0.0005}
