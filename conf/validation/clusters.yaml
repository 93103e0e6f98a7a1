# Grouped k-fold cross-validation: whole clusters are held out, in folds with the same weighted prevalence.
kind: clusters
folds: 5
