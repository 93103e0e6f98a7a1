"""The boosters' hyperparameters that take effect here, under their main names.

The libraries accept more, and silently ignore aliases and the parameters of their own training loops and readers.
"""

LIGHTGBM_DATASET = frozenset(
    """max_bin max_bin_by_feature min_data_in_bin bin_construct_sample_cnt data_random_seed zero_as_missing
    use_missing linear_tree enable_bundle is_enable_sparse forcedbins_filename""".split()  # noqa: SIM905
)
"""LightGBM reads these when it bins the data. If set later, they do nothing or crash it."""
LIGHTGBM = LIGHTGBM_DATASET | frozenset(
    """rounds objective boosting data_sample_strategy learning_rate num_leaves max_depth min_data_in_leaf
    min_sum_hessian_in_leaf bagging_fraction pos_bagging_fraction neg_bagging_fraction bagging_freq bagging_seed
    feature_fraction feature_fraction_bynode feature_fraction_seed extra_trees extra_seed max_delta_step lambda_l1
    lambda_l2 linear_lambda min_gain_to_split drop_rate max_drop skip_drop xgboost_dart_mode uniform_drop drop_seed
    top_rate other_rate min_data_per_group max_cat_threshold cat_l2 cat_smooth max_cat_to_onehot monotone_constraints
    monotone_constraints_method monotone_penalty feature_contri forcedsplits_filename cegb_tradeoff cegb_penalty_split
    cegb_penalty_feature_lazy cegb_penalty_feature_coupled path_smooth interaction_constraints use_quantized_grad
    num_grad_quant_bins quant_train_renew_leaf stochastic_rounding is_unbalance scale_pos_weight sigmoid
    boost_from_average seed num_threads verbosity""".split()  # noqa: SIM905
)
LIGHTGBM_PREREQUISITES = {
    "linear_lambda": ("linear_tree", True),
    **dict.fromkeys(
        ("drop_rate", "max_drop", "skip_drop", "xgboost_dart_mode", "uniform_drop", "drop_seed"),
        ("boosting", "dart"),
    ),
    **dict.fromkeys(("top_rate", "other_rate"), ("data_sample_strategy", "goss")),
    **dict.fromkeys(
        ("num_grad_quant_bins", "quant_train_renew_leaf", "stochastic_rounding"), ("use_quantized_grad", True)
    ),
}
"""For each parameter that takes effect only together with another: the other's name and required value."""

XGBOOST_DATASET = frozenset({"max_bin"})
XGBOOST = XGBOOST_DATASET | frozenset(
    """rounds objective booster tree_method grow_policy learning_rate max_depth max_leaves gamma min_child_weight
    max_delta_step subsample sampling_method colsample_bytree colsample_bylevel colsample_bynode reg_alpha reg_lambda
    scale_pos_weight base_score num_parallel_tree monotone_constraints interaction_constraints max_cat_to_onehot
    max_cat_threshold seed verbosity""".split()  # noqa: SIM905
)
