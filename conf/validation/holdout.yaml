# One train/test split of whole clusters.
kind: holdout
test_share: 0.3
