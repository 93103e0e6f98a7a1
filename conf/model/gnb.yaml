# Gaussian naive Bayes. `var_smoothing` keeps a rare category from dominating the prediction.
name: gnb
kind: gaussian_bayes
space:
  var_smoothing: {low: 0.001, high: 10.0, log: true}
guesses: [{var_smoothing: 0.3}, {var_smoothing: 2.0}]
