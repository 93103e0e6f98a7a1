# Add both sets of unsupervised features.
defaults: [hdbscan, urf, _self_]
