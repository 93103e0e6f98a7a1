# @package _global_
# Fenta et al., "A machine learning classifier approach for identifying the determinants of under-five child
# undernutrition in Ethiopian administrative zones".
defaults:
  - override /dataset: simulated_undernutrition
  - override /select: chi_square
  - override /validation: repeated

threshold: 0.5
validation: {repeats: 10}

study:
  name: undernutrition
  title: Undernutrition study
  text: >-
    This is the analysis of Fenta et al. (2021) on other data than theirs, so the figures are not comparable.
    Unlike theirs, it uses the survey's weights, holds out whole clusters, and screens predictors inside the folds.
  main: models
  experiments:
    models:
      title: Repeated cross-validation
      grid:
        model: &six
          - logistic
          - ridge
          - lasso
          - {use: elastic_net, params: {l1_ratio: 0.5}, label: elastic_net}
          - mlp
          - rf
      analyses:
        leaderboard.intervals: &metrics {metrics: [auroc, sensitivity, specificity, accuracy]}
        leaderboard.mean_and_sd: *metrics
        leaderboard.box_plot: {metric: auroc}

    split_70_30:
      title: Training on 70%, testing on 30%
      text: A single split tests few clusters, so its intervals are wide, and it does not pick the winner.
      grid: {model: *six}
      validation: {use: holdout, test_share: 0.3}
      analyses:
        leaderboard.intervals: *metrics
        leaderboard.curves:

    split_80_20:
      title: Training on 80%, testing on 20%
      grid: {model: *six}
      validation: {use: holdout, test_share: 0.2}
      analyses:
        leaderboard.intervals: *metrics

    penalties:
      title: The penalties
      of: models
      analyses:
        regularisation.paths: {models: [ridge, elastic_net, lasso]}

    forest:
      title: What the forest uses
      of: models
      analyses:
        importance.accuracy_and_gini: {model: rf}

    areas:
      title: The forest by area
      of: models
      analyses:
        areas.observed_and_predicted_maps: {model: rf}
