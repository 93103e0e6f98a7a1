# Gradient-boosted trees, by XGBoost.
name: xgb
kind: xgboost
params:
  rounds: 600         # the maximum; training stops early
  learning_rate: 0.2  # in the search; the final fit lowers it unless the sample is large
space:
  max_depth: {low: 2, high: 10}
  min_child_weight: {low: 0.1, high: 10.0, log: true}
  reg_alpha: {low: 0.0, high: 2.0}
  reg_lambda: {low: 1.0, high: 150.0, log: true}
  colsample_bytree: {low: 0.3, high: 1.0}
  colsample_bynode: {low: 0.25, high: 1.0}
  subsample: [0.7, 1.0]
  max_cat_to_onehot: [4, 1000]  # whether categories may be grouped, or only split one against the rest
guesses:
  # heavily regularised, for a weak signal
  - {max_depth: 4, min_child_weight: 3.0, reg_alpha: 0.0, reg_lambda: 30.0, colsample_bytree: 0.35,
     colsample_bynode: 1.0, subsample: 0.7, max_cat_to_onehot: 1000}
  # lightly regularised, for sharp interactions
  - {max_depth: 6, min_child_weight: 0.1, reg_alpha: 1.0, reg_lambda: 1.5, colsample_bytree: 1.0,
     colsample_bynode: 0.6, subsample: 1.0, max_cat_to_onehot: 1000}
  # nearly additive, with grouped categories
  - {max_depth: 2, min_child_weight: 1.0, reg_alpha: 2.0, reg_lambda: 3.0, colsample_bytree: 1.0,
     colsample_bynode: 0.3, subsample: 1.0, max_cat_to_onehot: 4}
  # deep
  - {max_depth: 10, min_child_weight: 0.4, reg_alpha: 0.5, reg_lambda: 7.0, colsample_bytree: 1.0,
     colsample_bynode: 0.5, subsample: 1.0, max_cat_to_onehot: 1000}
