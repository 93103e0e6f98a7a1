# The top predictors by a random forest's out-of-bag permutation importance.
kind: rf
top: 5
trees: 60
