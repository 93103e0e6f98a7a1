# The top predictors by Fisher score, each taken alone.
kind: fisher
top: 5
