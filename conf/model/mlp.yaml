# A neural network, trained by Adam and stopped early on the inner folds.
name: mlp
kind: network
params:
  layers: 1   # hidden; with 0 it is a logistic regression
  stages: 40  # the maximum; a stage is one pass over the rows, or several over a small survey
  learning_rate: 0.01
space:
  units: {low: 8, high: 64, log: true}
  alpha: {low: 0.3, high: 100.0, log: true}  # ridge penalty, relative to the summed log loss
guesses: [{units: 16, alpha: 5.0}]
