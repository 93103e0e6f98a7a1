# Gradient-boosted trees, by LightGBM.
name: lgb
kind: lightgbm
params:
  rounds: 600         # the maximum; training stops early
  learning_rate: 0.2  # in the search; the final fit lowers it unless the sample is large
  bagging_freq: 1
  cat_l2: 1
  cat_smooth: 5
  min_data_per_group: 10
space:
  extra_trees: [true, false]  # random or greedy split points
  num_leaves: {low: 3, high: 64, log: true}
  min_data_in_leaf: {low: 2, high: 50, log: true}
  lambda_l1: {low: 0.0, high: 2.0}
  lambda_l2: {low: 0.5, high: 50.0, log: true}
  path_smooth: [0, 5, 30]
  feature_fraction_bynode: {low: 0.3, high: 1.0}
  bagging_fraction: [0.7, 1.0]
  max_cat_to_onehot: [4, 1000]  # whether categories may be grouped, or only split one against the rest
guesses:
  # heavily regularised, for a weak signal
  - {extra_trees: true, num_leaves: 14, min_data_in_leaf: 8, lambda_l1: 0.0, lambda_l2: 10.0, path_smooth: 30,
     feature_fraction_bynode: 0.7, bagging_fraction: 0.7, max_cat_to_onehot: 1000}
  # greedy, for sharp interactions
  - {extra_trees: false, num_leaves: 16, min_data_in_leaf: 4, lambda_l1: 1.0, lambda_l2: 2.0, path_smooth: 0,
     feature_fraction_bynode: 0.7, bagging_fraction: 1.0, max_cat_to_onehot: 1000}
  # small trees that group categories
  - {extra_trees: false, num_leaves: 6, min_data_in_leaf: 20, lambda_l1: 0.0, lambda_l2: 10.0, path_smooth: 30,
     feature_fraction_bynode: 0.6, bagging_fraction: 0.7, max_cat_to_onehot: 4}
  # deep and greedy
  - {extra_trees: false, num_leaves: 48, min_data_in_leaf: 4, lambda_l1: 0.0, lambda_l2: 1.5, path_smooth: 0,
     feature_fraction_bynode: 0.7, bagging_fraction: 1.0, max_cat_to_onehot: 1000}
  # deep and random
  - {extra_trees: true, num_leaves: 48, min_data_in_leaf: 3, lambda_l1: 0.0, lambda_l2: 2.0, path_smooth: 5,
     feature_fraction_bynode: 1.0, bagging_fraction: 1.0, max_cat_to_onehot: 1000}
