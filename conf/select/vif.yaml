# Drop collinear predictors, by variance inflation factor and correlation. It does not read the outcome.
kind: vif
max_vif: 10.0
max_correlation: 0.8
