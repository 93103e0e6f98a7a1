# What `dvc repro` runs. This file selects; the values are in conf/. See docs/dvc.md.

models: [logistic, lgb, xgb, lgb_xgb]  # The best by log loss is registered.

# Any other key of `surveyrisk train` may be added here, such as `validation: forward` or `dataset.path: data/x.dta`.
dataset: guatemala_immunization
search: default

# The keys of the `hybrid` stage, which is independent of the others and registers nothing.
hybrid:
  dataset: simulated_counties
  model: xgb
  features: hdbscan_urf
  search: none
  threshold: 0.2
