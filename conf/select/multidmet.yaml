# The proportion of missing values and a design-adjusted test, combined with what `knowledge=NAME` declares of each
# predictor.
kind: multidmet
max_blank: 0.05
alpha: 0.05
