# Folds that ignore the clusters. This leakage overstates accuracy when the rows of a cluster are alike.
kind: rows
folds: 5
