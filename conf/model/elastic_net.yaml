# Logistic regression with L1 and L2 penalties. `penalty` is relative to the summed log loss: it is lambda times the
# number of rows.
name: elastic_net
kind: linear
space:
  penalty: {low: 0.3, high: 400.0, log: true}
  l1_ratio: {low: 0.05, high: 0.95}
guesses: [{penalty: 10.0, l1_ratio: 0.5}, {penalty: 40.0, l1_ratio: 0.2}]
