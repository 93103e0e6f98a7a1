# @package _global_
# The defaults of this command. `surveyrisk compare --help` describes each key.
defaults:
  - /scoring
  - /dataset: guatemala_immunization
  - optional /knowledge: ${dataset}
  - /model: lgb_xgb
  - /search: default
  - /validation: null
  - /impute: native
  - /prepare: none
  - /select: none
  - /features: none
  - /balance: none
  - /scorecard: null
  - _self_
  - /study: null

models: [logistic, lgb, xgb, lgb_xgb]
metric: log_loss
register: true
