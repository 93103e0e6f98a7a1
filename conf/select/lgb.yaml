# The top predictors by their total gain in a shallow LightGBM.
kind: lgb
top: 5
