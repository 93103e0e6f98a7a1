"""Area estimates for train, compare and evaluate, from their settings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.areas.covariates import compute_area_covariates, get_area_populations
from surveyrisk.areas.estimates import (
    AreaEstimates,
    estimate_census_areas,
    estimate_survey_areas,
    is_census,
    rank_areas,
)
from surveyrisk.areas.held_out_risk import average_risk_by_row, cross_validate_by_area, holds_out_areas
from surveyrisk.config.areas import AreaSettings
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.training.cross_validation import CrossValidationResult
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.task_runner import TaskRunner

CENSUS_NOTE = (
    "Each area has one row per period and nothing was sampled, so there is nothing to smooth: areas are ranked "
    "by the model's held-out prediction, without intervals. The direct value is as observed."
)
SCORE_NOTE = (
    "The predicted value is a score, not a probability. It orders the areas, but says nothing of how many events "
    "to expect, so it is not subtracted from the observed value."
)


def check_areas(sample: Sample, settings: AreaSettings) -> None:
    """Raise InputError, before any fit, for the settings that `estimate_areas` would reject."""
    if sample.area is None:
        if settings != AreaSettings():
            raise InputError(
                "the areas. keys need a dataset with areas. Name their column with dataset.area=."
            )
        return
    _, row_mask = _select_period(sample, settings)
    period_sample = _take_period(sample, row_mask)
    _resolve_worst_count(sample, settings)
    if settings.covariates:
        compute_area_covariates(period_sample, settings.covariates)
    if settings.population:
        get_area_populations(period_sample, settings.population)


def estimate_areas(
    source: CrossValidationResult | OutOfFoldPredictions,
    settings: AreaSettings,
    seed: int = 0,
    runner: TaskRunner | None = None,
    scores: bool = False,
) -> AreaEstimates | None:
    """Return the estimates and ranks of the areas in the sample of `source`, or None if it has no areas.

    A cross-validated candidate is refitted on folds of whole areas, on `work`, unless its predictions already serve.
    Bare predictions are used as they are, so they must come from a model that has not seen the sample; `scores`
    says that they are scores rather than probabilities.
    """
    sample = source.sample
    if sample.area is None:
        return None
    period, row_mask = _select_period(sample, settings)
    period_sample, census = _take_period(sample, row_mask), is_census(sample)
    worst_count = _resolve_worst_count(sample, settings)
    notes = [f"The estimates are for {period}; areas.period= picks another, or pools all."] if period else []
    if missing_count := np.count_nonzero(sample.area.codes < 0):
        notes.append(f"{missing_count:,} rows have no area and are in none of these estimates.")

    risk: np.ndarray | None
    if isinstance(source, OutOfFoldPredictions):
        risk, gives_scores, risk_source = average_risk_by_row(source)[row_mask], scores, "the saved model"
    else:
        risk, gives_scores = average_risk_by_row(source.risks)[row_mask], source.candidate.gives_scores
        risk_source = "models that never saw the area"
        # The smoothing model needs probabilities that are independent of the area's own outcomes.
        is_usable = census or (holds_out_areas(source) and not gives_scores)
        if np.isnan(risk).any() or not is_usable:
            gives_scores = False  # The refitted models are recalibrated.
            try:
                risk = average_risk_by_row(cross_validate_by_area(source, row_mask, seed, runner))[row_mask]
            except InputError as error:
                risk = None
                notes.append(f"There is no predicted risk: with whole areas held out, {error}")

    if census:
        table = estimate_census_areas(period_sample, risk)
        notes.append(CENSUS_NOTE)
    else:
        covariates = compute_area_covariates(period_sample, settings.covariates)
        table = estimate_survey_areas(period_sample, risk, covariates, worst_count, seed)
        notes.append(_describe_smoothing(sample, covariates, None if risk is None else risk_source))
    population = get_area_populations(period_sample, settings.population) if settings.population else None
    table = rank_areas(table, population)
    if gives_scores:
        notes.append(SCORE_NOTE)
        table["difference"] = np.nan
        if census and population is not None:
            table["affected"] = np.nan
    if "area_name" in sample.extras:
        names = sample.extras["area_name"].astype(object).groupby(np.asarray(sample.area)).last()
        table.insert(1, "name", table["area"].map(names).fillna(table["area"]))
    return AreaEstimates(table, tuple(notes), period, worst_count, census, gives_scores)


def _describe_smoothing(sample: Sample, covariates: pd.DataFrame, risk_source: str | None) -> str:
    regressors = [f"the mean risk from {risk_source}"] if risk_source else []
    if labels := ", ".join(map(sample.get_label, dict.fromkeys(name for name, _ in covariates))):
        regressors.append(labels)
    target = f"a regression on {', and on '.join(regressors)}" if regressors else "the mean"
    return (
        "Smoothed estimates come from a Fay-Herriot model on the logit scale, with smoothed sampling "
        f"variances. It draws each direct estimate towards {target}. Direct estimates on fewer than "
        f"{SUPPRESSION_THRESHOLD} people are not shown."
    )


def _select_period(sample: Sample, settings: AreaSettings) -> tuple[str | None, np.ndarray]:
    """Return the period to estimate (None if pooled or the only one), and a mask of its rows that have an area."""
    assert sample.area is not None
    has_area = sample.area.codes >= 0
    if not has_area.any():
        raise InputError(
            f"area column '{sample.roles.get('area')}' is missing in every row. Set dataset.area=null."
        )
    periods = (
        [] if sample.period is None else list(sample.period[has_area].remove_unused_categories().categories)
    )
    names = [str(period) for period in periods]
    if settings.period not in (None, "all", *names):
        raise InputError(
            f"areas.period: there is no period '{settings.period}'. {suggest_alternative('', [*names, 'all'])}"
        )
    if len(periods) < 2 or settings.period == "all":
        return None, has_area
    if not settings.period:
        sample.require_period_order(
            "area estimates are for the latest period, unless areas.period= names one"
        )
    name = settings.period or names[-1]
    return name, has_area & np.asarray(sample.period == periods[names.index(name)])


def _take_period(sample: Sample, row_mask: np.ndarray) -> Sample:
    """Return the rows of `row_mask`. An area sampled only in other periods joins `unsampled`, with its last values."""
    assert sample.area is not None
    absent = sample.take(~np.isin(sample.area.codes, [-1, *np.unique(sample.area.codes[row_mask])]))
    columns = pd.DataFrame(
        dict(absent.predictors.items()) | dict(absent.extras.items()), absent.predictors.index
    )
    last_values = columns.groupby(np.asarray(absent.area)).last()
    unsampled = pd.concat([last_values.astype(object), sample.unsampled.astype(object)])
    return replace(sample.take(row_mask), unsampled=unsampled)


def _resolve_worst_count(sample: Sample, settings: AreaSettings) -> int:
    """Return `areas.worst`, which defaults to a third of the areas, from 1 to 10."""
    assert sample.area is not None
    area_count = len(sample.area.categories)
    if (settings.worst or 0) > area_count:
        raise InputError(f"areas.worst={settings.worst} is more than the {area_count} areas. Lower it.")
    return settings.worst or max(min(10, area_count // 3), 1)
