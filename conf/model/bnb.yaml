# Bernoulli naive Bayes. Numbers are split at their median.
name: bnb
kind: bernoulli_bayes
space:
  alpha: {low: 0.1, high: 100.0, log: true}
guesses: [{alpha: 1.0}]
