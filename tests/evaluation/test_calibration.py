from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit, stdtrit

from surveyrisk.evaluation.calibration import estimate_calibration, tabulate_calibration
from surveyrisk.evaluation.subgroups import estimate_auroc


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_calibration_slope_and_intercept_match_statsmodels(risks):
    risks = replace(risks, sample=replace(risks.sample, cluster_stratum=np.zeros(60, int)))
    common = {"family": sm.families.Binomial(), "var_weights": risks.weight}
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": risks.cluster, "use_correction": False}}
    intercept = sm.GLM(risks.y, np.ones(600), offset=logit(risks.risk), **common).fit(**robust)
    slope = sm.GLM(risks.y, sm.add_constant(logit(risks.risk)), **common).fit(**robust)
    for actual, expected in zip(estimate_calibration(risks), (intercept, slope), strict=True):
        assert actual.value == pytest.approx(expected.params[-1])
        assert actual.high - actual.value == pytest.approx(
            stdtrit(59, 0.975) * expected.bse[-1] * np.sqrt(60 / 59), 0.06
        )


@pytest.mark.parametrize("risk", ["constant", "perfect"])
def test_calibration_slope_is_undefined_for_constant_or_separating_risks(build_predictions, sample, risk):
    risk = np.full(600, 0.3) if risk == "constant" else 0.1 + 0.8 * sample.y
    assert np.isnan(estimate_calibration(build_predictions(sample, risk)).slope.value)


def test_calibration_groups_average_to_prevalence_and_none_is_small(risks):
    unweighted = replace(risks, sample=replace(risks.sample, weight=np.ones(600)))
    groups = tabulate_calibration(unweighted)
    assert groups["n"].min() >= 25
    assert np.average(groups["observed"], weights=groups["n"]) == pytest.approx(risks.y.mean())
    assert tabulate_calibration(risks.select_entries(risks.index < 24)).empty


def test_calibration_and_auroc_are_unchanged_by_repeated_predictions(build_predictions, risks):
    repeated = build_predictions(risks.sample, risks.risk, repeat_count=3)
    assert tabulate_calibration(repeated)["n"].sum() == 600
    assert estimate_calibration(repeated).slope == pytest.approx(estimate_calibration(risks).slope)
    assert estimate_auroc(repeated) == pytest.approx(estimate_auroc(risks))
