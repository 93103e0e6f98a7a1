import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from surveyrisk.stats.fold_tests import compute_anova, compute_bonferroni_tests, compute_corrected_t

SCORES = pd.DataFrame(np.random.default_rng(0).normal([0.70, 0.71, 0.74], 0.02, (10, 3)), columns=list("abc"))


def test_compute_anova_and_bonferroni_tests_match_statsmodels():
    fitted = ols("value ~ C(variable)", SCORES.melt()).fit()
    assert compute_anova(SCORES) == pytest.approx((fitted.fvalue, fitted.f_pvalue))
    expected = fitted.t_test_pairwise("C(variable)", method="bonferroni").result_frame
    assert list(compute_bonferroni_tests(SCORES)["p"]) == pytest.approx(list(expected["pvalue-bonferroni"]))


def test_compute_corrected_t_is_paired_t_with_inflated_variance():
    differences, paired = (SCORES["c"] - SCORES["a"]).to_numpy(), stats.ttest_rel(SCORES["c"], SCORES["a"])
    assert compute_corrected_t(differences, 0) == pytest.approx((paired.statistic, paired.pvalue))
    assert compute_corrected_t(differences, 1 / 9)[0] == pytest.approx(paired.statistic / np.sqrt(1 + 10 / 9))
    assert compute_corrected_t(np.zeros(10), 1 / 9) == (0, 1)
