"""Measure how often the report's linearised 95% confidence intervals cover the fold models' population values.

python benchmarks/report_intervals.py [--draws 200]
"""

import argparse

import numpy as np
import pandas as pd
from metric_intervals import POPULATION, SCENARIOS, draw_sample, predict_population

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.data.splits import make_folds
from surveyrisk.evaluation.calibration import estimate_calibration
from surveyrisk.evaluation.decision import estimate_gains
from surveyrisk.evaluation.subgroups import estimate_auroc
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.task_runner import TaskRunner

STATISTICS = ["intercept", "slope", "reach of 20%", "urban AUROC"]


def estimate_statistics(predictions: OutOfFoldPredictions) -> np.ndarray:
    """Return a row of estimate, lower bound and upper bound for each of `STATISTICS`."""
    is_urban = (predictions.sample.predictors["residence"] == "urban").to_numpy()[predictions.index]
    urban_auroc = estimate_auroc(predictions.select_entries(is_urban))
    return np.array([*estimate_calibration(predictions), *estimate_gains(predictions, [0.2]), urban_auroc])


def check_coverage(population: Sample, row_count: int, candidate: Candidate, seed: int) -> pd.Series:
    """Return 1 where one survey's interval covers the truth, else 0, or NaN where it has no interval."""
    sample = draw_sample(population, row_count, seed)
    folds = make_folds(sample, Validation(), seed)
    result = cross_validate(sample, candidate, folds, seed, TaskRunner(workers=1))
    row_index, risk = np.arange(len(population)), predict_population(population, result.fits)
    predictions = OutOfFoldPredictions(population, row_index, row_index % len(result.fits), risk, risk)
    truth = pd.Series(estimate_statistics(predictions)[:, 0], STATISTICS)
    _, low, high = estimate_statistics(result.risks).T
    return truth.between(low, high).astype(float).mask(np.isnan(low))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    candidate, coverage = Candidate.from_options("logistic", search="none"), {}
    for name, (row_count, overrides) in SCENARIOS.items():
        population = simulate_survey(SimulatedSurvey(**POPULATION | overrides))
        draws = pd.DataFrame(check_coverage(population, row_count, candidate, seed) for seed in seeds)
        coverage[name] = draws.mean()
    print(pd.DataFrame(coverage).T.round(3).to_string())


if __name__ == "__main__":
    main()
