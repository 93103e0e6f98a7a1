# A stack of both boosters, ridge, `additive`, a network and two forests, fitted on their inner out-of-fold risks.
name: blend
kind: stack
weight_power: 0.5   # members fit on tempered weights; their search and the stack use the weights as given
params:
  shrinkage: 50.0   # shrinks the weights towards priors that favour members with a low log loss
members:
  - lgb
  - xgb
  - ridge
  - additive
  - {use: mlp, params: {units: 64, alpha: 2.0}}
  - {use: rf, params: {min_data_in_leaf: 7, feature_fraction_bynode: 0.2}}
  - {use: rf, name: deep_rf, params: {min_data_in_leaf: 3, feature_fraction_bynode: 0.45, max_bin: 255}}
