from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.tracking.search_plots import compute_importances, draw_search_plots

TRIALS = st.fixed_dictionaries(
    {
        "model": st.sampled_from(["lgb", "<script> & co"]),
        "trial": st.integers(0, 5),
        "state": st.just("complete"),
        "score": st.sampled_from([None, float("inf"), 0.5, 0.6]) | st.floats(0.1, 1),
    },
    optional={
        "weight": st.sampled_from([0, 0.5]),
        "depth": st.integers(-1, 64),
        "penalty": st.sampled_from([1e-4, 0.1, 30]),
        "extra_trees": st.booleans(),
        "layers": st.sampled_from([None, "sqrt", 0.5, [8, 4]]),
    },
)


@given(st.lists(TRIALS, max_size=14), st.sampled_from(["log_loss", "auroc"]))
def test_draw_search_plots_gives_valid_svg_for_any_trials(trials, metric):
    plots = draw_search_plots(trials, metric)
    scored_count = sum(trial["score"] not in (None, float("inf")) for trial in trials)
    assert list(plots) == (["history", "importance", "parallel_coordinates"] if scored_count else [])
    for svg in plots.values():
        assert not list(ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}script"))
        assert "nan" not in svg
    assert plots.get("history", "").count("<circle") == scored_count


@pytest.mark.parametrize("metric", ["log_loss", "auroc"])
def test_compute_importances_finds_the_hyperparameter_that_moves_the_score(metric):
    rng = np.random.default_rng(0)
    trials = [
        {"model": "lgb", "trial": index, "state": "complete", "score": rate, "weight": rate, "rate": rate}
        | {"noise": noise}
        for index, (rate, noise) in enumerate(rng.uniform(0.1, 1, (40, 2)).tolist())
    ]
    importances = compute_importances(trials, metric)
    assert list(importances) == ["rate", "noise"]
    assert importances["rate"] > 0.8
    assert compute_importances(trials[:2], metric) == {}
