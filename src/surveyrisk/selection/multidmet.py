"""Selection of predictors by several criteria, some measured and some declared."""

from typing import Any, Self

import pandas as pd

from surveyrisk.config.knowledge import Declaration, Knowledge
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.column_selection import ColumnSelector, check_proportion
from surveyrisk.selection.chi_square import compute_p_values


class MultiDMet(ColumnSelector):
    """The first criterion that applies decides: a proportion of missing values above `max_blank`, the expert,
    practicality, an established direction, and last the test of association at `alpha`. `knowledge` holds the
    values of a `Knowledge`."""

    def __init__(
        self, max_blank: float = 0.05, alpha: float = 0.05, knowledge: dict[str, Any] | None = None
    ) -> None:
        self.max_blank = check_proportion("select.max_blank", max_blank)
        self.alpha = check_proportion("select.alpha", alpha)
        self.knowledge = knowledge

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        configured = Knowledge.parse_settings(self.knowledge or {}).select_declarations(
            list(sample.predictors), sample.event
        )
        declarations = {name: configured.get(name, Declaration()) for name in X.columns}
        # X may have been imputed, so missing values are counted in the sample's own predictors.
        self.missing_proportions_: dict[str, float] = sample.predictors[X.columns].isna().mean().to_dict()
        self.p_values_ = compute_p_values(X, sample)
        decisions = {name: self._apply_criteria(name, declarations[name]) for name in X.columns}
        if not any(is_kept for is_kept, _ in decisions.values()):
            decisions[self._select_fallback(declarations)] = True, "last resort"
        self.selected_ = [name for name, (is_kept, _) in decisions.items() if is_kept]
        self.reasons_ = {name: reason for name, (_, reason) in decisions.items()}
        return self

    def _apply_criteria(self, name: str, declaration: Declaration) -> tuple[bool, str]:
        """Return whether the predictor is kept, and the criterion that decided."""
        if self.missing_proportions_[name] > self.max_blank:
            return False, "blanks"
        if declaration.expert:
            return declaration.expert == "keep", "expert"
        if not declaration.practical:
            return False, "practicality"
        if declaration.direction:
            return True, "knowledge"
        return self.p_values_[name] < self.alpha, "test"

    def _select_fallback(self, declarations: dict[str, Declaration]) -> str:
        """Return the allowed predictor with the lowest p, preferring those within `max_blank`."""
        allowed = [
            name
            for name, declaration in declarations.items()
            if declaration.expert == "keep" or (declaration.practical and declaration.expert is None)
        ]
        if not allowed:
            raise InputError(
                "knowledge.predictors excludes every predictor. Set expert=keep or practical=true for at least one."
            )
        return min(
            allowed, key=lambda name: (self.missing_proportions_[name] > self.max_blank, self.p_values_[name])
        )
