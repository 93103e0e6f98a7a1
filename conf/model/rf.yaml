# A random forest, grown by LightGBM. The hyperparameter names are LightGBM's.
name: rf
kind: forest
params:
  rounds: 150  # trees
  num_leaves: 256
  bagging_fraction: 0.632
  bagging_freq: 1
  max_cat_to_onehot: 1000
space:
  min_data_in_leaf: {low: 3, high: 100, log: true}
  feature_fraction_bynode: {low: 0.15, high: 0.7}
guesses:
  - {min_data_in_leaf: 20, feature_fraction_bynode: 0.3}
  - {min_data_in_leaf: 7, feature_fraction_bynode: 0.2}
