# Ridge logistic regression with a linear spline for each numeric predictor.
name: additive
kind: additive
space:
  penalty: {low: 1.0, high: 1000.0, log: true}
guesses: [{penalty: 30.0}, {penalty: 150.0}, {penalty: 6.0}]
