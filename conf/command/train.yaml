# @package _global_
# The defaults of this command. `surveyrisk train --help` describes each key.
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
  - _self_

register: true
