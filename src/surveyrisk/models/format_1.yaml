# The migration of model format 1, which stored classes and their attributes with skops.
# For each class: its kind in format 2, and the path among its attributes of each field of that kind.
# `tree_.nodes` is a structured array. A class without a kind is a plain mapping of its attributes.
sklearn.pipeline.Pipeline: [pipeline, {steps: steps}]
sklearn.tree._classes.DecisionTreeClassifier:
  - decision_tree
  - left_child: tree_.nodes.left_child
    right_child: tree_.nodes.right_child
    feature: tree_.nodes.feature
    threshold: tree_.nodes.threshold
    missing_goes_left: tree_.nodes.missing_go_to_left
    impurity: tree_.nodes.impurity
    weight: tree_.nodes.weighted_n_node_samples
    class_proportions: tree_.values
sklearn.tree._tree.Tree: [null, {nodes: nodes, values: values}]
sklearn.ensemble._forest.RandomForestClassifier: [null, {trees: estimators_}]
sklearn.naive_bayes.GaussianNB: [null, {priors: class_prior_, means: theta_, variances: var_}]
sklearn.naive_bayes.BernoulliNB: [null, {log_priors: class_log_prior_, log_probabilities: feature_log_prob_}]

surveyrisk.features.encoding.Encoder: [encoder, {predictors: predictors, levels: levels_}]
surveyrisk.features.imputation.Median: [median_imputer, {fill_values: fills_}]
surveyrisk.features.imputation.Mode: [mode_imputer, {fill_values: fills_}]
surveyrisk.features.mice.Mice:
  [mice_imputer, {sweeps: sweeps, donors: donors, seed: seed, columns: columns_, equations: equations_}]
surveyrisk.features.preparation.Bin: [binner, {edges: edges_, is_integer: whole_}]
surveyrisk.features.preparation.Lump: [lumper, {rare_levels: rare_}]
surveyrisk.features.added.Added: [feature_union, {steps: steps}]
surveyrisk.features.one_hot.OneHot:
  [one_hot_encoder, {scaling: numbers, medians: medians_, scales: scales_, has_missing: has_blanks_, columns: columns_}]
surveyrisk.features.clusters.RankComponents:
  [rank_components, {one_hot: one_hot_, quantiles: quantiles_, center: centre_, axes: axes_}]
surveyrisk.features.clusters.Hdbscan:
  - hdbscan
  - min_samples: min_samples
    space: space_
    points: points_
    labels: labels_
    core_distances: cores_?  # absent when there were too few points to cluster
    birth_densities: births_
    peak_densities: peaks_
surveyrisk.features.proximity.UnsupervisedForest:
  [unsupervised_forest, {trees: forest_.trees, loadings: loadings_, center: centre_}]

surveyrisk.features.ranking.Fisher: &ranking [column_selector, {columns: scores_, top: top}]
surveyrisk.features.ranking.ForestPermutation: *ranking
surveyrisk.features.ranking.LightGbmGain: *ranking
surveyrisk.features.ranking.XgBoostGain: *ranking
surveyrisk.features.screening.ChiSquare: &selector [column_selector, {columns: kept_, top: "top?"}]
surveyrisk.features.collinearity.Vif: *selector
surveyrisk.features.stepwise.Stepwise: *selector
surveyrisk.features.multidmet.MultiDMet: *selector

surveyrisk.models.boosters.LightGbm: [lightgbm, &booster {params: params, seed: seed, columns: columns_, booster: trees_}]
surveyrisk.models.boosters.XgBoost: [xgboost, *booster]
surveyrisk.models.forest.Forest: [forest, {<<: *booster, prevalence: prevalence_}]
surveyrisk.models.linear.Linear:
  [linear, &linear {<<: &dense {params: params, seed: seed, one_hot: one_hot_}, coefficients: fitted_}]
surveyrisk.models.linear.Additive: [additive, *linear]
surveyrisk.models.classical.GaussianBayes: [gaussian_bayes, {<<: *dense, arrays: fitted_}]
surveyrisk.models.classical.BernoulliBayes: [bernoulli_bayes, {<<: *dense, arrays: fitted_}]
surveyrisk.models.classical.Tree: [tree, {<<: *dense, tree: fitted_}]
surveyrisk.models.network.Network: [network, {<<: *dense, layers: fitted_}]
surveyrisk.models.categorical_bayes.CategoricalBayes:
  [categorical_bayes, {params: params, seed: seed, prior_log_odds: prior_, edges: edges_, log_ratios: ratios_}]
surveyrisk.models.ensembles.Average: [average, &ensemble {members: members, weights: weights_}]
surveyrisk.models.ensembles.Vote: [vote, *ensemble]
surveyrisk.models.ensembles.Stack: [stack, {<<: *ensemble, intercept: intercept_}]
