"""The TRIPOD+AI reporting checklist: what a run can answer, and what is left to its author."""

import numpy as np
import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.sections import methods
from surveyrisk.training.cross_validation import CrossValidationResult

TOPICS = {
    "1-4": "Title, abstract, background and objectives",
    "5a-b": "Sources and dates of the data",
    "6a, 6c": "Setting and treatments",
    "6b": "Eligibility",
    "7": "Preparation and checks",
    "8a-c": "Definition and assessment of the outcome",
    "9a-c": "Choice and measurement of the predictors",
    "10": "Why this sample size",
    "11": "Missing data",
    "12a": "Use of the data",
    "12b": "Handling of predictors",
    "12c": "Model and tuning",
    "12d, 23b": "Heterogeneity across clusters",
    "12e": "Measures of performance",
    "12f, 24": "Updating",
    "12g": "How predictions were made",
    "13": "Class imbalance",
    "14": "Approach to fairness",
    "15": "Output",
    "16, 20c": "Development against evaluation data",
    "17-19": "Ethics, funding, protocol, sharing and public involvement",
    "20a-b": "Flow and characteristics",
    "21": "Numbers in each analysis",
    "22": "The full model",
    "23a": "Performance",
    "25-27": "Interpretation, limitations and use in practice",
}
SOURCE = (
    "From Collins et al., 'TRIPOD+AI statement: updated guidance for reporting clinical prediction models "
    "that use regression or machine learning methods'. The reasons for each choice are the author's to give."
)


def build_checklist_section(assessment: Assessment) -> Section:
    """Return a table of the items that this run answers, and one of those left open."""
    sample, result = assessment.sample, assessment.cross_validation
    answers = {
        "6b": f"The study is of {sample.population}. See Participants.",
        "11": methods.describe_imputation(assessment.candidate),
        "12e": "Discrimination, calibration and net benefit. See Methods.",
        "13": methods.describe_balance(assessment.candidate),
        "20a-b": "See Participants.",
        "21": f"{len(sample):,} rows, with {sample.y.sum():,.0f} events.",
        "23a": f"AUROC {assessment.scores['auroc'].to_text()}. See Performance and Subgroups.",
    }
    if sample.period is not None and len(np.unique(sample.period.codes[assessment.risks.index])) > 1:
        answers["12d, 23b"] = "Performance by round: see Subgroups and rounds."
    run_answers = _answer_development_items(assessment, result) if result else _answer_evaluation_items()
    for item, answer in run_answers.items():
        answers[item] = f"{answers.get(item, '')} {answer}".strip()
    table = pd.DataFrame(TOPICS.items(), columns=["item", "topic"])
    table["answer"] = table["item"].map(answers)
    unanswered = table[table["answer"].isna()].drop(columns="answer")
    items = [
        ReportItem("tripod_filled", "Items that this run answers.", table.dropna()),
        ReportItem("tripod_open", "Open items, for the author.", unanswered),
    ]
    return Section("TRIPOD+AI checklist", [SOURCE, *items])


def _answer_development_items(assessment: Assessment, result: CrossValidationResult) -> dict[str, str]:
    candidate = assessment.candidate
    is_tested = np.bincount(assessment.risks.index, minlength=len(assessment.sample)) > 0
    mean_training_size = np.mean([len(fold.train) for fold in result.folds])
    return {
        "7": "Predictors were checked for constants, ids and copies of the outcome, in all groups alike.",
        "12a": methods.describe_validation(assessment),
        "12b": "Boosters and forests take numbers and categories as they are; other learners take an "
        "indicator for each category, and all but single trees rescale numbers. "
        f"{methods.describe_steps(candidate)}",
        "12c": f"{methods.describe_learner(candidate)} {methods.describe_search(candidate)}",
        "12f, 24": "Does not apply: no earlier model was updated.",
        "12g": "By the pipeline of the fold that held the row out.",
        "15": f"{'A score' if candidate.gives_scores else 'A probability'}, flagged above "
        f"{assessment.scores.threshold:g}, and above the threshold with the best F2 on the inner folds.",
        "16, 20c": "Training and test rows come from one dataset.",
        "21": f"{is_tested.sum():,} were tested, with {assessment.sample.y[is_tested].sum():,.0f} events. A fold "
        f"trained on {mean_training_size:,.0f} on average.",
        "22": "The directory model/ holds the pipeline fitted to all rows; the predict command applies it.",
    }


def _answer_evaluation_items() -> dict[str, str]:
    return dict.fromkeys(["12a", "12b", "12c", "15", "22"], "See the report of the model's development.") | {
        "7": "Predictors were coded as in development, in all groups alike.",
        "12f, 24": "None. The calibration intercept and slope show what an update would correct.",
        "12g": "By the saved pipeline, unchanged.",
        "16, 20c": "See Shift and drift.",
        "21": "All were tested.",
    }
