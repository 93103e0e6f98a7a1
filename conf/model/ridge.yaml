# Logistic regression with an L2 penalty. `penalty` is relative to the summed log loss: it is lambda times the number
# of rows.
name: ridge
kind: linear
space:
  penalty: {low: 0.3, high: 1000.0, log: true}
guesses: [{penalty: 20.0}, {penalty: 150.0}, {penalty: 3.0}]
