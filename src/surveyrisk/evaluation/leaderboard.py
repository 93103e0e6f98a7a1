"""The ranking of a comparison's candidates."""

from dataclasses import dataclass

import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison


@dataclass(frozen=True, eq=False)
class Leaderboard:
    comparison: Comparison
    winner: Assessment
    metric: str
    """The metric of the paired differences, which also picks the winner unless `is_ranked_by_scorecard`."""
    is_ranked_by_scorecard: bool
    table: pd.DataFrame
    """A row per candidate: the winner first, and those that failed last."""


def rank_candidates(comparison: Comparison, metric: str, hmm: pd.Series | None = None) -> Leaderboard:
    """Return the leaderboard by `metric`, which may be `hmm`: each candidate's scorecard total, by name."""
    is_ranked_by_scorecard = metric == "hmm"
    metric = "log_loss" if is_ranked_by_scorecard else metric
    ranked, table = comparison.rank_assessments(metric), comparison.to_frame().set_index("model")
    if hmm is not None:
        table["hmm"] = hmm
        if is_ranked_by_scorecard:
            ranked.sort(key=lambda assessment: -hmm[assessment.name])
    winner, failures = ranked[0], comparison.failures
    differences = comparison.tabulate_differences(winner, metric).set_index("model")
    table = table.join(differences.rename(columns={"low": "difference_low", "high": "difference_high"}))
    beats_prevalence = {assessment.name: bool(assessment.beats_prevalence) for assessment in ranked}
    table = table.assign(beats_prevalence=pd.Series(beats_prevalence)).reindex([*beats_prevalence, *failures])
    verdicts = {winner.name: "winner"} | dict.fromkeys(failures, "failed")
    table["verdict"] = [verdicts.get(name, verdict) for name, verdict in table["verdict"].items()]
    table = table.assign(error=table.index.map(failures.get)).reset_index()
    return Leaderboard(comparison, winner, metric, is_ranked_by_scorecard, table)
