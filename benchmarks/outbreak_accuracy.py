"""Measure how well US measles is predicted, for docs/outbreaks.md.

    python benchmarks/outbreak_accuracy.py selection DIRECTORY   the candidates, on 2025 alone
    python benchmarks/outbreak_accuracy.py test DIRECTORY        the selected ones, on 2026

DIRECTORY holds the files of `dataset=us_measles`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.panel import UsMeasles
from surveyrisk.config.validation import Validation
from surveyrisk.data.load import load_sample
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.evaluation.scores import score_predictions

METRICS = ["auroc", "auprc", "f2"]
BASELINE = Candidate.from_options("logistic", predictors=["population"], label="population alone")
DEFAULT = Candidate.from_options()
WEIGHTED = Candidate.from_options(balance={"use": "cases", "recalibrate": False}, label="lgb_xgb, cases + 1")
BLEND = Candidate.from_options("blend")


def validate_forward(
    sample: Sample, candidates: list[Candidate], test_period_count: int
) -> dict[str, Assessment]:
    """Return each candidate's assessment on the last `test_period_count` periods, by name."""
    validation = Validation(kind="forward", last=test_period_count)
    return compare_candidates(sample, candidates, validation, replicates=0).assessments


def print_selection_scores(data_directory: Path) -> None:
    """Print the scores within 2025: on each of its last two quarters, and on the two as a half-year."""
    models = [DEFAULT, WEIGHTED, Candidate.from_options("additive"), BLEND]
    candidates = [BASELINE, *(model.with_changes(search="none") for model in models)]
    rows = []
    for predictors, overrides in {
        "sources": {"history": False, "surroundings": False},
        "+ surroundings": {"history": False},
        "+ history": {},
    }.items():
        quarters = load_sample(
            UsMeasles(path=data_directory, period="quarter", until="2025-12-31", **overrides)
        )
        y = quarters.y.reshape(4, -1)
        half_year = replace(
            quarters.take(quarters.period.codes < 3),
            outcomes=pd.DataFrame({"outbreak": np.append(y[:2], y[2:].max(axis=0))}),
        )
        for task, sample, test_period_count in (("half-year", half_year, 1), ("quarters", quarters, 2)):
            for name, assessment in validate_forward(sample, candidates, test_period_count).items():
                means = assessment.scores.by_fold[METRICS].mean().to_dict()
                rows.append({"task": task, "predictors": predictors, "model": name} | means)
    print(pd.DataFrame(rows).sort_values("task", kind="stable").round(3).to_string(index=False))


def print_test_scores(data_directory: Path) -> None:
    """Print the scores on 2026. The first candidate of each list is the one selected on 2025."""
    for title, overrides, test_period_count, candidates in (
        ("By year, 2025 as halves", {"split_first_year": True}, 1, [WEIGHTED, DEFAULT, BLEND]),
        ("By year, 2025 whole", {}, 1, [WEIGHTED, DEFAULT, BLEND]),
        ("By quarter", {"period": "quarter"}, 2, [BLEND, DEFAULT]),
    ):
        sample = load_sample(UsMeasles(path=data_directory, **overrides))
        assessments = validate_forward(sample, [*candidates, BASELINE], test_period_count)
        folds = assessments[BASELINE.name].cross_validation.folds
        for fold in folds:
            print(f"\n{title}: {fold.period}")
            print_fold_scores(assessments, fold.number)
        if len(folds) > 1:
            for name, assessment in assessments.items():
                print(f"  mean AUROC of {name}: {assessment.scores.by_fold['auroc'].mean():.3f}")


def print_fold_scores(assessments: dict[str, Assessment], fold_number: int) -> None:
    predictions = [
        assessment.risks.select_entries(assessment.risks.fold == fold_number)
        for assessment in assessments.values()
    ]
    scores_by_name = dict(
        zip(assessments, score_predictions(predictions, threshold=0.2, seed=0), strict=True)
    )
    for name, scores in scores_by_name.items():
        print(f"  {name}")
        for metric in METRICS:
            difference = scores.compute_difference(scores_by_name[BASELINE.name], metric)
            print(f"    {metric:6}{scores[metric].to_text()}   minus {BASELINE.name} {difference.to_text()}")


def main() -> None:
    commands = {"selection": print_selection_scores, "test": print_test_scores}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    commands[arguments.command](arguments.directory)


if __name__ == "__main__":
    main()
