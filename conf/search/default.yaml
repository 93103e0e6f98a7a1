# A hyperparameter search that stops as soon as trials no longer lower the loss.
name: default
trials: 10
early_stopping: 2
averaged_trials: 3
folds: 3
metric: log_loss
max_rows: 50000
held_out_rows: 10000
