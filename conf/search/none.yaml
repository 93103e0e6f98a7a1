# No search: each model's first entry of `guesses`. The inner folds still serve early stopping, a vote's weights and
# the tuned threshold.
defaults: [default, _self_]
name: none
trials: 0
