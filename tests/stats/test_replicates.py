import numpy as np
import pytest

from surveyrisk.stats.replicates import compute_percentile_interval, generate_replicate_multipliers


def build_multipliers(strata, **kwargs):
    return np.hstack(list(generate_replicate_multipliers(np.array(strata), seed=0, **kwargs)))


def test_multipliers_preserve_each_stratum_total():
    strata = np.array([2, 0, 0, 2, 2, 0, 0])
    factors = build_multipliers(strata)
    assert factors[strata == 0].sum(axis=0) == pytest.approx(4)
    assert factors[strata == 2].sum(axis=0) == pytest.approx(3)


def test_replicate_variance_matches_formula_with_a_singleton_stratum():
    strata, totals = [0, 0, 0, 1, 2, 2], np.array([3.0, -1, 4, -2, 1, -5])
    expected = 3 * totals[:3].var(ddof=1) + totals[3] ** 2 + 2 * totals[4:].var(ddof=1)
    assert (totals @ build_multipliers(strata, replicate_count=20_000)).var() == pytest.approx(
        expected, rel=0.03
    )


def test_multipliers_do_not_depend_on_block_size():
    assert np.array_equal(
        build_multipliers([0, 0, 1, 1, 1]), build_multipliers([0, 0, 1, 1, 1], row_count=1_000_000)
    )


def test_percentile_interval_is_nan_when_most_replicates_are_undefined():
    assert np.isnan(compute_percentile_interval(np.array([np.nan, np.nan, 1.0]))).all()
