# A wrapper search: the subset on which a classifier has the lowest log loss, cross-validated on the training rows.
kind: stepwise
search: greedy
judge: naive_bayes
folds: 5
patience: 5
