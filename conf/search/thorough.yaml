# A longer search, with more trials, inner folds and rows.
defaults: [default, _self_]
name: thorough
trials: 40
early_stopping: 15
averaged_trials: 6
folds: 5
max_rows: 200000
held_out_rows: 40000
