import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score, roc_auc_score

from surveyrisk.errors import InputError
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.evaluation.subgroups import (
    build_subgroups,
    estimate_auroc,
    group_values,
    tabulate_subgroup_performance,
)


def test_estimate_auroc_matches_scikit_learn_and_the_bootstrap(risks):
    actual = estimate_auroc(risks)
    assert actual.value == pytest.approx(roc_auc_score(risks.y, risks.risk, sample_weight=risks.weight))
    assert actual == pytest.approx(score_predictions([risks], 0.2, seed=0)[0]["auroc"], abs=0.008)


def test_subgroup_performance_uses_own_rows_and_suppresses_small_groups(risks):
    large = risks.index >= 24
    table = tabulate_subgroup_performance(
        risks, pd.Categorical(np.where(large, "large", "small")), 0.5
    ).set_index("group")
    expected = recall_score(risks.y[large], risks.risk[large] > 0.5, sample_weight=risks.weight[large])
    assert table.loc["large", "sensitivity"] == pytest.approx(expected)
    assert table.loc["small"].dropna().to_dict() == {"n": 24}


def test_build_subgroups_uses_default_columns_unless_named(sample):
    assert list(build_subgroups(sample)) == ["wealth", "Round"]
    assert list(build_subgroups(sample, ["age"])) == ["age", "Round"]
    with pytest.raises(InputError, match="Did you mean 'radio'"):
        build_subgroups(sample, ["radios"])


@given(st.lists(st.floats(-1e9, 1e9, width=32) | st.just(np.nan), min_size=1))
def test_group_values_preserves_order_and_missing_values(values):
    column = pd.Series(values).sort_values()
    codes = group_values(column).codes
    assert ((codes < 0) == column.isna()).all()
    assert (np.diff(codes[codes >= 0]) >= 0).all()
