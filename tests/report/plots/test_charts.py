import numpy as np
from sklearn.metrics import roc_auc_score

from surveyrisk.report.plots import charts
from surveyrisk.training.predictions import OutOfFoldPredictions


def test_build_curve_items_preserves_auroc_on_fixed_grid(sample):
    risk = 1 / (1 + np.exp(-sample.predictors["age"].to_numpy()))
    risks = OutOfFoldPredictions(sample, np.arange(600), np.zeros(600, int), risk, np.zeros(600))
    roc, precision = (item.table for item in charts.build_curve_items({"age": risks}))
    area = np.trapezoid(roc["sensitivity"], roc["false_positive_rate"])
    assert abs(area - roc_auc_score(sample.y, risk, sample_weight=sample.weight)) < 0.003
    assert (len(roc), len(precision)) == (102, 100)
