"""The areas' vaccine profiles from a survey: means of a network's out-of-fold risks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.target import TargetSettings
from surveyrisk.data.readers.cells import format_cell
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.stats.design import MIN_AVERAGED_COUNT, estimate_prevalence, list_cautions
from surveyrisk.targeting.pareto import tabulate_pareto_ranks
from surveyrisk.targeting.profiles import (
    Profiles,
    compute_risk_profiles,
    simulate_sampling_errors,
    tabulate_immunisation_status,
)
from surveyrisk.targeting.validation import cross_validate_network, make_vaccine_folds, score_vaccines
from surveyrisk.training.task_runner import TaskRunner

MAX_RESIDENCE_LEVELS = 10
STATUS_COLUMNS = ["n", "partly_immunised", "not_immunised"]


@dataclass(frozen=True, eq=False)
class SurveyProfiles:
    sample: Sample
    profiles: Profiles
    scores: pd.DataFrame
    """The cross-validated metrics, by vaccine and model."""
    overall_status: pd.DataFrame
    """The immunisation status of all rows, and by residence."""
    area_status: pd.DataFrame
    by_residence: dict[str, tuple[pd.DataFrame, pd.DataFrame]]
    """For each kind of residence, the areas' profiles and their Pareto ranks."""


def estimate_survey_profiles(sample: Sample, settings: TargetSettings, runner: TaskRunner) -> SurveyProfiles:
    """Cross-validate the network beside its baselines, and average its risks by area."""
    residence = _get_residence(sample, settings.residence)
    folds = make_vaccine_folds(sample, settings.folds, settings.seed)
    steps = Candidate.from_options("logistic").model_copy(
        update={"impute": settings.impute, "search": settings.search}
    )
    risks = cross_validate_network(sample, folds, steps, settings.network, settings.seed, runner)
    scores = score_vaccines(
        sample, folds, risks, settings.build_baselines(), settings.threshold, settings.seed, runner
    )

    missed, area_status = (
        compute_risk_profiles(risks, sample),
        tabulate_immunisation_status(sample, sample.area),
    )
    # Only the cautions on each area's sample size: those on one vaccine's events would mislead here.
    cautions = list_cautions(estimate_prevalence(sample, sample.area).assign(estimate=np.nan))
    details = area_status[STATUS_COLUMNS].assign(flag=cautions.to_numpy())
    statuses, by_residence = [tabulate_immunisation_status(sample)], {}
    if residence is not None:
        statuses.append(tabulate_immunisation_status(sample, residence))
        for level in residence.categories:
            subsample = sample.take(row_mask := np.asarray(residence == level))
            means = compute_risk_profiles(risks[row_mask], subsample)
            ranks = tabulate_pareto_ranks(means, settings.tolerance, settings.margin)
            status = tabulate_immunisation_status(subsample, subsample.area)[STATUS_COLUMNS]
            by_residence[str(level)] = (means, ranks.join(status))
            details[f"tier_{level}"] = ranks["tier"]
    source = (
        "An area's profile is the weighted mean of its rows' risks, from a network with two hidden layers "
        f"and an output per vaccine, fitted with survey weights on the other clusters ({len(folds)} folds; "
        f"impute={settings.impute.kind}, imputations={settings.impute.imputations}). It is held within the "
        f"95% confidence interval of the proportion observed in the area. With fewer than {MIN_AVERAGED_COUNT} rows, "
        "it is the mean of all areas' rows."
    )
    errors = simulate_sampling_errors(sample, missed.index, settings.replicates, settings.seed)
    profiles = Profiles(missed, errors, details, source)
    return SurveyProfiles(sample, profiles, scores, pd.concat(statuses), area_status, by_residence)


def _get_residence(sample: Sample, name: str | None) -> pd.Categorical | None:
    column = next((frame[name] for frame in (sample.extras, sample.predictors) if name in frame), None)
    if column is None or column.isna().all():
        return None
    if column.nunique() > MAX_RESIDENCE_LEVELS:
        raise InputError(
            f"residence='{name}' has {column.nunique():,} values. Name a column such as urban and rural, or null."
        )
    return column.astype("category").cat.remove_unused_categories().cat.rename_categories(format_cell).array
