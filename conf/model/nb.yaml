# Categorical naive Bayes, with numbers binned.
name: nb
kind: categorical_bayes
params:
  bins: 5
space:
  alpha: {low: 0.3, high: 100.0, log: true}  # added to every count
guesses: [{alpha: 1.0}]
