"""The ranking of areas for the next period, whose outcomes are not known yet."""

from dataclasses import dataclass

import pandas as pd

from surveyrisk.data.panel.panel import Panel
from surveyrisk.models.saved import SavedModel


@dataclass(frozen=True, eq=False)
class Forecast:
    period: str
    value_column: str
    """`risk`, or `score` if the model's output is no probability."""
    ranking: pd.DataFrame
    """A row per area, the highest first."""
    inputs: pd.DataFrame
    """The predictors behind `ranking`, in the form that `predict` reads."""
    notes: tuple[str, ...]


def forecast_next_period(panel: Panel, model: SavedModel) -> Forecast:
    """Return the forecast for the last period of `panel`, from a model fitted on all the earlier ones."""
    period, value_column = panel.periods[-1], "score" if model.card.gives_scores else "risk"
    predictors = panel.predictors.loc[panel.forecast_mask, model.card.predictors].reset_index(drop=True)
    areas = panel.areas.iloc[panel.area[panel.forecast_mask]].rename(columns={"area_name": "name"})
    areas = areas.rename_axis("area").reset_index().assign(period=period)
    risk = pd.Series(model.pipeline.predict_proba(predictors)[:, 1])
    ranking = areas.assign(**{value_column: risk}, rank=risk.rank(method="min", ascending=False).astype(int))
    inputs = areas.drop(columns=predictors.columns, errors="ignore").join(predictors)
    return Forecast(period, value_column, ranking.sort_values(["rank", "area"]), inputs, panel.forecast_notes)
