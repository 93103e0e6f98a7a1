"""Logging the hyperparameter searches of a run: those of its folds, and the one on all rows."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from surveyrisk.stats.metrics import get_direction
from surveyrisk.tracking.runs import Run
from surveyrisk.tracking.search_plots import draw_search_plots

FINAL_FOLD = "final"
"""In the `fold` column, it marks the search that chose the saved model's hyperparameters."""


def log_trials(
    run: Run, fold_trials: pd.DataFrame, final_trials: Sequence[dict[str, Any]], metric: str
) -> None:
    """Log trials.csv, the final search's plots and the folds' curves. `metric` is what the trials' `score` measures."""
    trials = pd.concat([fold_trials, pd.DataFrame([{"fold": FINAL_FOLD} | trial for trial in final_trials])])
    if len(trials):
        run.log_texts({"trials.csv": trials.to_csv(index=False, float_format="%.6g")})
    plots = draw_search_plots(final_trials, metric)
    run.log_texts({f"search/{name}.svg": svg for name, svg in plots.items()})
    if len(fold_trials):
        run.log_batch(_compute_search_curves(fold_trials, metric))


def _compute_search_curves(trials: pd.DataFrame, metric: str) -> dict[str, list[float]]:
    """Return, for each estimator, the best inner score after each trial, averaged over the folds."""
    scores = trials.astype({"score": float}).pivot_table("score", "trial", ["model", "fold"])
    sign = get_direction(metric)
    best = sign * (sign * scores).reindex(range(trials["trial"].max() + 1)).cummax().ffill()
    return {
        f"search/{name}_{metric}": best[name].mean(axis=1).tolist() for name in best.columns.unique("model")
    }
