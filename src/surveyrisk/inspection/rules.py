"""A fitted decision tree as if-then rules on the survey's own variables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import floor, inf

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.data.privacy import RARE
from surveyrisk.data.sample import Sample
from surveyrisk.models.classical import Tree
from surveyrisk.models.ensembles import iter_components
from surveyrisk.preprocessing.binning import Binner, Lumper, format_number
from surveyrisk.preprocessing.imputation import ModeImputer
from surveyrisk.preprocessing.step import Step, apply_steps, is_category
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD, estimate_prevalence, suppress_small_domains


@dataclass(frozen=True)
class Condition:
    """The values of one predictor that lead to a leaf."""

    levels: tuple[str, ...] | None = None
    """The categories allowed; None for a numeric predictor."""
    above: float = -inf
    at_most: float = inf
    allows_observed: bool = True
    allows_missing: bool = True

    def format_values(self) -> str:
        """Return the allowed values as alternatives, such as 'more than 3 and at most 7 or blank'."""
        if not self.allows_observed:
            alternatives = []
        elif self.levels is None:
            bounds = {"more than": self.above, "at most": self.at_most}
            limits = [f"{word} {format_number(bound)}" for word, bound in bounds.items() if abs(bound) < inf]
            alternatives = [" and ".join(limits) or "answered"]
        else:
            # Quotes keep a level that contains a separator from reading as two.
            alternatives = [
                f"“{level}”" if " or " in level or ";" in level else level for level in self.levels
            ]
        return " or ".join([*alternatives, "blank"] if self.allows_missing else alternatives)


@dataclass(frozen=True)
class Rule:
    conditions: dict[str, Condition]
    row_index: np.ndarray
    """The positions of the rows that meet all the conditions."""


@dataclass(frozen=True, eq=False)
class TreeRules:
    table: pd.DataFrame
    """`rule, if, then_the_tree_gives, prevalence, n`: a row for each leaf, from the highest risk."""
    criterion: str
    is_pruned: bool
    uses_derived_columns: bool
    """Whether the rules read values that a preprocessing step imputes or creates."""


def tabulate_tree_rules(sample: Sample, pipeline: Pipeline) -> TreeRules | None:
    """Return the rules of `pipeline` with their prevalence in `sample`; None unless it is a single tree."""
    component, *other_components = iter_components(pipeline)
    steps, tree = component.steps, component.learner
    if other_components or not isinstance(tree, Tree):
        return None
    rules = _extract_rules(steps, tree, sample.predictors)
    rule_index = np.empty(len(sample), int)
    for index, rule in enumerate(rules):
        rule_index[rule.row_index] = index
    risk = pd.Series(pipeline.predict_proba(sample.predictors)[:, 1])
    leaves = pd.Categorical.from_codes(rule_index, range(len(rules)))
    observed = suppress_small_domains(estimate_prevalence(sample, leaves))
    table = pd.DataFrame(
        {
            "if": [_format_rule(rule, sample) for rule in rules],
            "then_the_tree_gives": risk.groupby(rule_index).first().reindex(range(len(rules))),
            "prevalence": observed["estimate"],
            "n": observed["n"],
        }
    ).sort_values("then_the_tree_gives", ascending=False, kind="stable", ignore_index=True)
    table.insert(0, "rule", table.index + 1)
    # A leaf's prediction is its prevalence, so it would disclose a suppressed one.
    table["then_the_tree_gives"] = table["then_the_tree_gives"].mask(table["n"] < SUPPRESSION_THRESHOLD)
    params = tree.params or {}
    return TreeRules(
        table,
        criterion=params.get("criterion", "gini"),
        is_pruned=bool(params.get("ccp_alpha")),
        uses_derived_columns=any(step.keeps_rows for step in steps),
    )


def _format_rule(rule: Rule, sample: Sample) -> str:
    clauses = [
        f"{sample.get_label(name)} is {condition.format_values()}"
        for name, condition in rule.conditions.items()
    ]
    return "; and ".join(clauses) or "anyone"


def _extract_rules(steps: list[Step], tree: Tree, X: pd.DataFrame) -> list[Rule]:
    """Return a rule for each leaf, left to right. Missing values appear only for predictors that have some in `X`."""
    transformed = apply_steps(steps, X)
    matrix, nodes = tree.one_hot_.transform(transformed), tree.fitted_
    # A row of missing values shows which branch they take after imputation and one-hot encoding.
    missing_row = apply_steps(steps, X.iloc[:1].mask(np.ones((1, X.shape[1]), bool)))
    encoded_missing_row = tree.one_hot_.transform(missing_row)[0]
    imputed_names = next((step.fill_values_ for step in steps if isinstance(step, ModeImputer)), {})
    incomplete_names = {name for name in X if X[name].isna().any()}
    incomplete_names &= {*imputed_names, *transformed.columns[transformed.isna().any()]}

    def iter_rules(node: int, conditions: dict[str, Condition], row_index: np.ndarray) -> Iterator[Rule]:
        if nodes.left_child[node] < 0:
            restored = {
                name: _restore_levels(name, condition, steps) for name, condition in conditions.items()
            }
            yield Rule(restored, row_index)
            return
        feature_index, threshold = nodes.feature[node], nodes.threshold[node]
        name, split_level = tree.one_hot_.columns_[feature_index]
        column = transformed[name]
        levels = tuple(column.cat.categories) if is_category(column) else None
        parent = conditions.get(name, Condition(levels, allows_missing=name in incomplete_names))
        missing_goes_right = bool(encoded_missing_row[feature_index] > threshold)
        goes_right = matrix[row_index, feature_index] > threshold
        for child, is_right in ((nodes.left_child[node], False), (nodes.right_child[node], True)):
            if split_level is None:
                cut = _round_threshold(threshold, column)
                condition = replace(parent, above=cut) if is_right else replace(parent, at_most=cut)
            elif split_level == "":  # The missing-value indicator.
                condition = replace(parent, allows_observed=parent.allows_observed and not is_right)
            else:
                allowed = tuple(level for level in parent.levels or () if (level == split_level) == is_right)
                condition = replace(parent, levels=allowed)
            condition = replace(
                condition, allows_missing=parent.allows_missing and missing_goes_right == is_right
            )
            yield from iter_rules(child, conditions | {name: condition}, row_index[goes_right == is_right])

    return list(iter_rules(0, {}, np.arange(len(X))))


def _round_threshold(threshold: float, column: pd.Series) -> float:
    """Return a short number that splits `column` as `threshold` does in the tree, which uses single precision."""
    values = column.dropna().to_numpy()
    goes_left = values.astype(np.float32).astype(float) <= threshold
    if not (values % 1).any() and np.array_equal(values <= threshold, goes_left):
        return floor(threshold)
    for digit_count in range(2, 17):
        cut = round(float(threshold), digit_count)
        if np.array_equal(values <= cut, goes_left):
            return cut
    return values[goes_left].max(initial=-inf)


def _restore_levels(name: str, condition: Condition, steps: list[Step]) -> Condition:
    """Return `condition` with adjacent bins merged, and the pooled rare level replaced by its categories."""
    levels = list(condition.levels or ())
    for step in steps:
        if isinstance(step, Binner) and name in step.edges_:
            return replace(condition, levels=tuple(step.merge_labels(name, levels)))
        if isinstance(step, Lumper) and name in step.rare_levels_ and RARE in levels:
            return replace(condition, levels=(*levels[:-1], *step.rare_levels_[name]))
    return condition
