# @package _global_
# Hasan et al., "Associating measles vaccine uptake classification and its underlying factors using an ensemble of
# machine learning models".
defaults:
  - override /impute: median  # the paper's final pipeline: medians, then XGBoost's top 5 predictors
  - override /select: xgb

threshold: 0.5
validation: {folds: 10}

study:
  name: measles_uptake
  title: Measles uptake study
  text: >-
    This is the analysis of Hasan et al. (2021) on other data than theirs, so the figures are not comparable.
    It uses the survey's weights where there are any, and keeps every step inside the folds.
  main: classifiers
  experiments:
    imputation:
      title: Filling blanks
      fixed: &ablation {search: {use: none, folds: 2}, select: none}
      grid: {model: [gnb, bnb, rf, dt, xgb, lgb]}
      validation: &five {use: clusters}
      max_rows: 12000
      analyses:
        imputation.by_round: {methods: [drop, median, mode, native]}
        imputation.distributions:
        imputation.class_wise:

    selection:
      title: How many predictors
      text: Each selector ranks the predictors again in every training fold. These models are not tuned.
      fixed: *ablation
      grid:
        model: &thirteen
          [gnb, bnb, rf, dt, xgb, lgb, gnb_bnb, rf_dt, lgb_xgb,
           gnb_bnb_rf_dt, rf_dt_lgb_xgb, gnb_bnb_lgb_xgb, gnb_bnb_rf_dt_lgb_xgb]
      validation: *five
      max_rows: 12000
      analyses:
        selection.top_curves: {selectors: &selectors [fisher, rf, lgb, xgb], points: 10}

    ranking:
      title: The final ranking
      analyses:
        selection.ranking: {selectors: *selectors}

    classifiers:
      title: The classifiers
      text: >-
        Unless the command says otherwise, they follow the paper's final pipeline: medians in the blanks, and the
        top 5 predictors by XGBoost's gain. A name such as rf_dt is the vote of those models, each weighted by its
        AUC on the inner folds.
      grid: {model: *thirteen}
      analyses:
        leaderboard.mean_and_sd: {metrics: [sensitivity, ppv, accuracy, auroc]}
        leaderboard.parameters:
        leaderboard.curves: {models: [lgb_xgb, gnb_bnb_lgb_xgb, gnb_bnb, rf_dt]}
        leaderboard.box_plot: {metric: auroc}
        leaderboard.anova: {metric: auroc}
        leaderboard.corrected_t: {metric: auroc, reference: lgb_xgb}
        predictors.principal_components:

    rows:
      title: What folds by row would have claimed
      text: >-
        The paper deals rows, not clusters, into folds. A model can then learn a community from its other members,
        which it cannot do in a community that was not surveyed.
      grid: {model: [xgb, lgb, lgb_xgb]}
      validation: {kind: clusters}
      analyses:
        folds.by_row:

    rounds:
      title: Round by round
      grid: {model: [lgb_xgb, logistic]}
      validation: leave_period_out
      analyses:
        folds.by_period:
