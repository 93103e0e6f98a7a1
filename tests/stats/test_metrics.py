import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from surveyrisk.stats.metrics import MetricAccumulator, compute_metric, find_best_threshold


def generate_predictions(seed, level_count, row_count=80):
    rng = np.random.default_rng(seed)
    y = np.append([0.0, 1.0], rng.integers(0, 2, row_count - 2))
    return y, rng.integers(1, level_count + 1, row_count) / (level_count + 1), rng.uniform(0.1, 5, row_count)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 4, 1000]))
def test_metrics_match_scikit_learn_with_ties(seed, level_count):
    y, risk, weight = generate_predictions(seed, level_count)
    flagged, weight_kwargs = risk > 0.2, {"sample_weight": weight}
    expected = {
        "auroc": sk.roc_auc_score(y, risk, **weight_kwargs),
        "auprc": sk.average_precision_score(y, risk, **weight_kwargs),
        "log_loss": sk.log_loss(y, risk, **weight_kwargs),
        "brier": sk.brier_score_loss(y, risk, **weight_kwargs),
        "f2": sk.fbeta_score(y, flagged, beta=2, **weight_kwargs),
        "f1": sk.f1_score(y, flagged, **weight_kwargs),
        "sensitivity": sk.recall_score(y, flagged, **weight_kwargs),
        "specificity": sk.recall_score(y, flagged, pos_label=0, **weight_kwargs),
        "ppv": sk.precision_score(y, flagged, **weight_kwargs),
        "accuracy": sk.accuracy_score(y, flagged, **weight_kwargs),
    }
    values = MetricAccumulator(y, risk, weight, 0.2).compute_values()
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert compute_metric("log_loss", y, risk, weight) == pytest.approx(expected["log_loss"])


@given(st.integers(0, 1000), st.sampled_from([3, 1000]))
def test_compute_replicates_matches_reweighted_rows(seed, level_count):
    y, risk, weight = generate_predictions(seed, level_count)
    cluster = np.arange(len(y)) % 16
    factors = np.random.default_rng(seed).integers(0, 3, 16).astype(float)
    values = MetricAccumulator(y, risk, weight, 0.2, cluster).compute_replicates(factors[:, None])
    reweighted = weight * factors[cluster]
    assert values["auroc"][0] == pytest.approx(sk.roc_auc_score(y, risk, sample_weight=reweighted))
    assert values["auprc"][0] == pytest.approx(sk.average_precision_score(y, risk, sample_weight=reweighted))


def test_risk_equal_to_threshold_is_not_flagged_and_ppv_is_undefined():
    values = MetricAccumulator(np.array([0.0, 1.0]), np.array([0.1, 0.2]), np.ones(2), 0.2).compute_values()
    assert values["flagged"] == 0
    assert np.isnan(values["ppv"])


def test_auroc_is_undefined_with_one_outcome():
    assert np.isnan(compute_metric("auroc", np.ones(3), np.array([0.1, 0.2, 0.3]), np.ones(3)))


@given(st.integers(0, 1000))
def test_find_best_threshold_maximizes_f2(seed):
    y, risk, weight = generate_predictions(seed, 9)
    risk = (risk + y * 0.3) / 1.3
    f2_scores = [compute_metric("f2", y, risk, weight, threshold) for threshold in [0, *np.unique(risk)]]
    assert compute_metric("f2", y, risk, weight, find_best_threshold(y, risk, weight)) == pytest.approx(
        max(f2_scores)
    )
