"""Measure the coverage of the metrics' 95% confidence intervals, on surveys drawn from a simulated population.

The truth is the metric on the whole population, both of the model fitted on all sampled rows (the one that is
saved) and of the fold models (the ones that were scored).

python benchmarks/metric_intervals.py [--draws 200] [--model logistic] [--only NAME]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.data.splits import make_final_fold, make_folds
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.stats.metrics import MetricAccumulator
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.fitting import Fit
from surveyrisk.training.task_runner import TaskRunner

POPULATION = {"rows": 100_000, "areas": 10, "rounds": 1}
SCENARIOS = {
    "2,000 rows": (2000, {}),
    "600 rows": (600, {}),
    "3,000 rows, prevalence 0.05": (3000, {"prevalence": 0.05}),
    "2,000 rows, cluster SD 1": (2000, {"cluster_sd": 1}),
    "2,000 rows of noise": (2000, {"signal": 0, "area_explained": 0}),
}
METRICS = ("auroc", "auprc", "log_loss", "brier", "f2", "f1", "sensitivity", "specificity", "ppv", "accuracy")
THRESHOLD = 0.2


def draw_sample(population: Sample, row_count: int, seed: int) -> Sample:
    """Return about `row_count` rows: the same proportion of each stratum's clusters, reweighted."""
    all_strata = pd.Series(population.cluster_stratum)
    strata = (
        all_strata.groupby(all_strata)
        .sample(frac=row_count / len(population), random_state=seed)
        .sort_index()
    )
    sample = population.take(np.isin(population.cluster, strata.index))
    sampling_fraction = np.bincount(strata) / np.bincount(all_strata)
    return replace(
        sample,
        weight=sample.weight / sampling_fraction[sample.stratum],
        cluster=np.searchsorted(strata.index, sample.cluster),
        cluster_stratum=strata.to_numpy(),
    )


def predict_population(population: Sample, fits: Sequence[Fit]) -> np.ndarray:
    """Return each row's risk. Row `i` is scored by `fits[i % len(fits)]`."""
    risk = np.empty(len(population))
    for fit_index, fit in enumerate(fits):
        row_slice = slice(fit_index, None, len(fits))
        risk[row_slice] = fit.pipeline.predict_proba(population.predictors[row_slice].reset_index(drop=True))[
            :, 1
        ]
    return risk


def compute_true_metrics(population: Sample, fits: Sequence[Fit]) -> pd.Series:
    risk = predict_population(population, fits)
    return pd.Series(MetricAccumulator(population.y, risk, population.weight, THRESHOLD).compute_values())[
        list(METRICS)
    ]


def check_coverage(population: Sample, row_count: int, candidate: Candidate, seed: int) -> pd.DataFrame:
    """Return 1 where one survey's interval covers the truth, else 0, or NaN where either is undefined.

    The column `difference` is in log loss, from a logistic regression on two predictors.
    """
    sample, runner = draw_sample(population, row_count, seed), TaskRunner(workers=1)
    candidates = (
        candidate,
        Candidate.from_options("logistic", search="none", predictors=["wealth", "mother_education"]),
    )
    fold_results, final_results = (
        [cross_validate(sample, member, folds, seed, runner) for member in candidates]
        for folds in (make_folds(sample, Validation(), seed), [make_final_fold(sample)])
    )
    scores, baseline_scores = score_predictions([result.risks for result in fold_results], THRESHOLD, seed)
    _, low, high = np.array(
        [*(scores[metric] for metric in METRICS), scores.compute_difference(baseline_scores, "log_loss")]
    ).T
    is_covered = {}
    for name, results in {"fold models": fold_results, "saved model": final_results}.items():
        truth, baseline_truth = (compute_true_metrics(population, result.fits) for result in results)
        truth["difference"] = truth["log_loss"] - baseline_truth["log_loss"]
        is_covered[name] = truth.between(low, high).astype(float).mask(np.isnan(low) | truth.isna())
    return pd.DataFrame(is_covered).T


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--model", default="logistic")
    parser.add_argument("--only", nargs="*", default=[""], help="substrings of the scenarios' names")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    candidate = Candidate.from_options(arguments.model, search="none")
    for name, (row_count, overrides) in SCENARIOS.items():
        if any(substring in name for substring in arguments.only):
            population = simulate_survey(SimulatedSurvey(**POPULATION | overrides))
            draws = pd.concat(check_coverage(population, row_count, candidate, seed) for seed in seeds)
            coverage = draws.groupby(level=0, sort=False).mean()
            print(f"{name}\n{coverage.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
