from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.selection.stepwise import Stepwise, search_best_subset


def fit_selector(selector, sample):
    return selector.fit(sample.predictors, sample)


@pytest.mark.parametrize("arguments", [{}, {"search": "best_first"}, {"judge": "logistic"}])
def test_stepwise_keeps_informative_predictors_and_drops_a_duplicate(sample, arguments):
    modified_sample = replace(sample, predictors=sample.predictors.assign(copy=sample.predictors["wealth"]))
    kept = fit_selector(Stepwise(**arguments), modified_sample).get_selected()
    assert "age" in kept
    assert len({"wealth", "copy"} & set(kept)) == 1


def test_search_best_subset_finds_a_pair_that_greedy_search_misses():
    def compute_loss(subset):
        return {(0,): 0.5, (1, 2): 0.1}.get(subset, 0.6 + len(subset) / 100)

    assert search_best_subset(compute_loss, 3, max_stale_count=1) == (0,)
    assert search_best_subset(compute_loss, 3, max_stale_count=5) == (1, 2)


@given(st.lists(st.integers(0, 50), min_size=16, max_size=16))
def test_search_best_subset_finds_the_optimum_without_early_stopping(losses):
    def compute_loss(subset):
        return losses[sum(2**index for index in subset)]

    assert compute_loss(search_best_subset(compute_loss, 4, max_stale_count=16)) == min(losses[1:])
