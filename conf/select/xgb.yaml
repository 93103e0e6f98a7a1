# The top predictors by their total gain in a shallow XGBoost.
kind: xgb
top: 5
