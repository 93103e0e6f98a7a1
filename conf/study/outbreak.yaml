# @package _global_
# Ru and others' hybrid models of county measles outbreaks.
defaults:
  - override /dataset: simulated_counties
  - override /validation: forward

validation: {last: 1}  # earlier periods train, and the last is the test

study:
  name: outbreak
  title: Outbreak study
  text: >-
    This is the analysis of Ru and others (2023) on other data than theirs, so the figures are not comparable.
    As in the paper, XGBoost is trained with weights of cases + 1 and logistic regression with class-ratio weights,
    so their outputs are scores, not probabilities. No evaluation is weighted by them.
  main: models
  experiments:
    models:
      title: The models
      text: >-
        Each name gives the model, its unsupervised features and its set of predictors. lgb_xgb and population alone
        are trained without weights and give probabilities, so they flag fewer rows at the same threshold.
      grid:
        model:
          - {use: xgb, label: XGBoost, with: {balance: {use: cases, recalibrate: false}}}
          - {use: logistic, label: logistic, with: {balance: {use: class_ratio, recalibrate: false}}}
        features:
          - {use: none, label: plain}
          - {use: hdbscan, label: HDBSCAN}
          - {use: urf, label: uRF}
          - {use: hdbscan_urf, label: both}
        select: [{use: none, label: all}, {use: vif, label: reduced}]
      also:
        - {model: lgb_xgb}
        - {model: logistic, predictors: [population], select: none, features: none, balance: none, label: population alone}
      analyses:
        outbreaks.periods:
        leaderboard.intervals: {metrics: [ppv, sensitivity, specificity, f2, auroc, auprc]}
        outbreaks.gains: {reference: population alone}
        outbreaks.thresholds:
          models: &shown [XGBoost / plain / all, XGBoost / both / all, logistic / plain / all, logistic / both / all, lgb_xgb, population alone]
        leaderboard.curves: {models: *shown}

    hybrid:
      title: What the unsupervised features add
      of: models
      analyses:
        grid.contrast: {group: features, metrics: [auroc, auprc, f2]}
        unsupervised.clusters: {model: logistic / both / all}
        unsupervised.coordinates: {model: logistic / both / all}

    umap:  # study.experiments.umap=null leaves this out, and with it UMAP's first compilation
      title: The clusters on a UMAP view
      of: models
      analyses:
        unsupervised.umap: {model: logistic / both / all}

    reduced:
      title: The reduced set of predictors
      of: models
      analyses:
        unsupervised.collinear: {model: XGBoost / plain / reduced}
        grid.contrast: {group: select, metrics: [auroc, auprc, f2]}
