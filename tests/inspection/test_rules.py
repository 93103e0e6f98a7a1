import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.inspection.rules import Condition, tabulate_tree_rules
from surveyrisk.report.sections.rules import build_rules_section
from surveyrisk.training.cross_validation import fit_all_rows
from surveyrisk.training.task_runner import TaskRunner

DEEP_TREE = {"params": {"max_depth": 7, "min_samples_leaf": 4, "ccp_alpha": 0.0005}}
NUMBER = r"(-?[\d.]+)"


def fit_pipeline(sample, model="dt", changes=None, **choices):
    candidate = Candidate.from_options(model, search="none", **choices).with_changes(model=changes or {})
    return fit_all_rows(sample, candidate, "clusters", 0, TaskRunner(1)).pipeline


def evaluate_condition(column, answer):
    """Return the mask of the rows that match one printed `answer`, parsed as a reader would."""
    if answer in ("blank", "answered", "any"):
        return column.isna() == (answer == "blank")
    if column.dtype == "category":
        return column == answer
    predicates = {
        f"more than {NUMBER} and at most {NUMBER}": lambda low, high: (column > low) & (column <= high),
        f"more than {NUMBER}": column.gt,
        f"at most {NUMBER}": column.le,
        f"under {NUMBER}": column.lt,
        f"{NUMBER} and over": column.ge,
        f"{NUMBER} to under {NUMBER}": lambda low, high: (column >= low) & (column < high),
        f"{NUMBER} to {NUMBER}": column.between,
        NUMBER: column.eq,
    }
    (matches,) = [
        predicate(*map(float, match.groups()))
        for pattern, predicate in predicates.items()
        if (match := re.fullmatch(pattern, answer))
    ]
    return matches


def evaluate_rule(rule, X):
    conditions = [condition.split(" is ") for condition in rule.split("; and ")]
    matches = [
        np.any([evaluate_condition(X[name], answer) for answer in text.split(" or ")], axis=0)
        for name, text in conditions
    ]
    return np.all(matches, axis=0)


@pytest.fixture(scope="module")
def survey(sample):
    rng = np.random.default_rng(1)
    group = pd.Categorical(rng.choice(list("abcde"), len(sample), p=[0.5, 0.44, 0.02, 0.02, 0.02]))
    y = np.where(group.isin(list("cde")) | sample.predictors["visits"].isna(), 1 - sample.y, sample.y)
    return replace(
        sample, predictors=sample.predictors.assign(group=group), outcomes=pd.DataFrame({"missed": y})
    )


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"impute": "median"},
        {"prepare": {"use": "bin_lump", "lump": {"share": 0.1}}},
        {"impute": "mode", "prepare": "bin", "select": {"use": "fisher", "top": 3}},
        {"balance": "undersample"},
    ],
)
def test_printed_rules_reproduce_tree_predictions(survey, choices):
    pipeline, X = fit_pipeline(survey, changes=DEEP_TREE, **choices), survey.predictors
    table = tabulate_tree_rules(survey, pipeline).table
    matches = np.column_stack([evaluate_rule(rule, X) for rule in table["if"]])
    assert len(table) > 15
    assert (matches.sum(axis=1) == 1).all()
    printed_risk, is_shown = (
        table["then_the_tree_gives"].to_numpy()[matches.argmax(axis=1)],
        matches @ (table["n"] >= 25),
    )
    assert is_shown.sum() > 100
    assert printed_risk == pytest.approx(
        np.where(is_shown, pipeline.predict_proba(X)[:, 1], np.nan), nan_ok=True
    )
    assert list(table["n"]) == list(matches.sum(axis=0))
    prevalence = (survey.weight * survey.y) @ matches / (survey.weight @ matches)
    assert table["prevalence"].to_numpy() == pytest.approx(
        np.where(table["n"] < 25, np.nan, prevalence), nan_ok=True
    )


def test_rules_section_uses_labels_and_names_cart(sample):
    labelled = replace(sample, labels={"wealth": "Household wealth"})
    text, item = build_rules_section(labelled, tabulate_tree_rules(labelled, fit_pipeline(labelled))).parts
    assert item.table["if"].str.contains("Household wealth is (?:poor|middle|rich)").any()
    assert "CART" in text
    assert "J48" in text


def test_condition_quotes_level_that_contains_separator():
    assert Condition(("none", "primary or more")).format_values() == "none or “primary or more” or blank"


def test_tree_pruned_to_its_root_has_one_rule(sample):
    table = tabulate_tree_rules(sample, fit_pipeline(sample, changes={"params": {"ccp_alpha": 1.0}})).table
    assert table[["if", "n"]].to_numpy().tolist() == [["anyone", len(sample)]]


@pytest.mark.parametrize("model", ["logistic", "dt_gnb"])
def test_tabulate_tree_rules_returns_none_for_other_models(sample, model):
    assert tabulate_tree_rules(sample, fit_pipeline(sample, model)) is None
