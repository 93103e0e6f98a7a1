import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from surveyrisk.targeting.priority import (
    compute_cross_entropy,
    compute_priorities,
    resample_coverage_signal,
    resample_outbreak_signal,
)

PROFILES = pd.DataFrame({"measles": [0.5, 0.3, 0.3, 0.3, 0.1]}, ["silent", "quiet", "one", "four", "best"])


def compute_priority_table(reported_areas):
    incidence_matrix = sparse.csr_array(np.eye(5)[reported_areas])
    return compute_priorities(
        PROFILES,
        resample_coverage_signal(PROFILES, None, 0.02),
        resample_outbreak_signal(incidence_matrix, 2000, 0),
        0.2,
        1,
    )


def test_reports_only_increase_priority():
    table = compute_priority_table([2, 3, 3, 3, 3])
    assert table.sort_values("rank").index.tolist() == ["silent", "four", "one", "quiet", "best"]
    assert table["priority"]["silent"] == 1
    assert np.isnan(table["report_signal"]["silent"])
    assert table["priority"]["one"] == pytest.approx(0.5 + 0.25 * (1 - np.exp(-1)), abs=0.01)
    assert table.loc["one", ["low", "high"]].tolist() == [0.5, 0.75]


def test_priority_is_mean_of_available_signals():
    table = compute_priority_table([2, 4, 4])
    assert np.allclose(table["priority"], table[["coverage_signal", "report_signal"]].mean(axis=1))


def test_compute_priorities_omits_interval_without_replicates():
    table = compute_priorities(PROFILES, resample_coverage_signal(PROFILES, None, 0.02), None, 0.2, 1)
    assert table["priority"].tolist() == [1, 0.5, 0.5, 0.5, 0]
    assert "low" not in table


def test_compute_cross_entropy_equals_log_loss_of_areas_with_documents():
    loss = compute_cross_entropy(pd.Series([0.9, 0.3, 0.6, 0.5]), pd.Series([1, 1, 0, np.nan]))
    assert loss.mean() == pytest.approx(log_loss([1, 1, 0], [0.9, 0.3, 0.6]))
    assert np.isnan(loss[3])
