# Logistic regression with an L1 penalty. `penalty` is relative to the summed log loss: it is lambda times the number
# of rows.
name: lasso
kind: linear
params:
  l1_ratio: 1.0
space:
  penalty: {low: 0.3, high: 200.0, log: true}
guesses: [{penalty: 6.0}, {penalty: 20.0}, {penalty: 2.0}]
