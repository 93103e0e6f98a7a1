# @package _global_
# Hailu and Edris's hybrid multidimensional metrics, applied to contraceptive use.
defaults:
  - override /dataset: bangladesh_contraception
  - override /impute: mode
  - override /prepare: bin_lump
  - override /scorecard: contraception

threshold: 0.5
metric: hmm
validation: {folds: 10}

study:
  name: contraception
  title: Contraception study
  text: >-
    This is the analysis of Hailu and Edris (2023) on other data than theirs, so the figures are not comparable.
    Balancing thins the training rows only, and a balanced model's output is left as a score, not a probability.
  main: classifiers
  experiments:
    patterns:
      title: The outcome by each predictor
      analyses:
        predictors.prevalence_by:

    classifiers:
      title: The classifiers
      text: >-
        The pruned tree is CART with the entropy criterion, standing in for J48. A network's number is that of its
        hidden layers, and nb is naive Bayes. F1, the F-measure, is that of the event. Where the event is the
        commoner outcome, flagging everyone scores well on it, so read it beside the specificity.
      grid:
        model:
          - {use: dt, label: pruned tree}
          - {use: random_tree, label: random tree}
          - {use: rf, label: random forest}
          - {use: nb, label: naive Bayes}
          - {use: mlp, label: network 0, params: {layers: 0, units: 1}}
          - {use: mlp, label: network 1, params: {layers: 1}}
          - {use: mlp, label: network 2, params: {layers: 2}}
        select: [stepwise, {use: multidmet, label: MultiDMet}]
        balance:
          - {use: none, label: as sampled}
          - {use: undersample, recalibrate: false, label: balanced}
      analyses:
        leaderboard.mean_and_sd: {metrics: [accuracy, sensitivity, specificity, f1, auroc]}
        leaderboard.corrected_t: {metric: f1, reference: nb}
        leaderboard.curves:
          precision: false
          models:
            - pruned tree / MultiDMet / as sampled
            - random tree / MultiDMet / as sampled
            - random forest / MultiDMet / as sampled
            - naive Bayes / MultiDMet / as sampled
            - network 1 / MultiDMet / as sampled

    selectors:
      title: MultiDMet against stepwise selection
      of: classifiers
      analyses:
        selection.verdicts:
        grid.contrast: {group: select}

    balance:
      title: What balancing changes
      of: classifiers
      analyses:
        grid.contrast: {group: balance, metrics: [auroc, sensitivity, specificity]}

    rules:
      title: The pruned tree as rules
      of: classifiers
      analyses:
        trees.rules: {candidate: pruned tree / MultiDMet / as sampled}
