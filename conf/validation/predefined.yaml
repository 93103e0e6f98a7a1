# The folds in a column, numbered from 0. Rows in fold -1 are only used for training.
kind: predefined
column: fold
