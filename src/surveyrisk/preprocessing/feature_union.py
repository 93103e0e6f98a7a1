"""Derived features, appended to the predictors."""

import pandas as pd

from surveyrisk.preprocessing.step import Step


class FeatureUnion(Step):
    """The predictors, then the columns of each fitted step. Each step sees only the predictors."""

    def __init__(self, steps: dict[str, Step]) -> None:
        self.steps = steps

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return concatenate_columns(X, *(step.transform(X) for step in self.steps.values()))


def concatenate_columns(*frames: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([frame.reset_index(drop=True) for frame in frames], axis=1)
