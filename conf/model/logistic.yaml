# Logistic regression, the baseline. Its slight penalty (scikit-learn's default) only keeps the coefficients finite.
name: logistic
kind: linear
params:
  penalty: 1.0
