# Repeated cross-validation: whole clusters are reassigned to folds in each repeat.
kind: clusters
folds: 10
repeats: 3
