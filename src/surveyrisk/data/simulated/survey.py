"""A simulated two-stage stratified survey whose true risks are known."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative

FIRST_YEAR, YEARS_APART = 2010, 4
LOG_ODDS_TREND = -0.3
"""The change in the log odds from the first period to the last."""
REFERENCE_ROW_COUNT = 4000
"""The rows drawn to represent the population when solving for the intercept and the true prevalences."""
URBAN_WEIGHT = 0.6
"""Urban clusters are oversampled, as they are in most national surveys."""
PREDICTORS_WITH_MISSING_VALUES = {"mother_age", "antenatal_visits", "radio", "minutes_to_clinic"}
LABELS = {
    "residence": "Residence",
    "remoteness": "Remoteness of the area",
    "wealth": "Wealth",
    "mother_education": "Mother's education",
    "mother_age": "Mother's age",
    "antenatal_visits": "Antenatal visits",
    "birth_order": "Birth order",
    "child_sex": "Child's sex",
    "radio": "Has a radio",
    "minutes_to_clinic": "Minutes to a clinic",
    "religion": "Religion",
    "household_size": "Household size",
}

Predictor = tuple[str, np.ndarray | pd.Categorical, np.ndarray | float]
"""A name, its values, and their contribution to the log odds."""


def simulate_survey(dataset: SimulatedSurvey, keep: Sequence[str] = ()) -> Sample:
    """Return an independent sample of clusters in each period, stratified by area and residence.

    The extras hold each row's `true_risk`, the `true_prevalence` of its area in its period, the area's `population`,
    and the columns named in `keep`.
    """
    rng = np.random.default_rng(dataset.seed)
    cluster_count = dataset.rows // dataset.cluster_size
    cluster = np.arange(dataset.rows) * cluster_count // dataset.rows
    # A cell is one area in one period.
    cell_count = dataset.rounds * dataset.areas
    cell = np.arange(cluster_count) * cell_count // cluster_count
    cell_size = np.bincount(cell)[cell]
    # A third of an area's clusters are urban, so six or more give both of its strata at least two.
    is_urban = np.arange(cluster_count) - np.searchsorted(cell, cell) < (cell_size + 1) // 3
    period, area = np.divmod(cell[cluster], dataset.areas)

    remoteness, unexplained = rng.normal(size=(2, dataset.areas))
    explained_proportion = dataset.area_explained
    area_effect = dataset.area_sd * (
        np.sqrt(explained_proportion) * remoteness + np.sqrt(1 - explained_proportion) * unexplained
    )
    trend = LOG_ODDS_TREND * dataset.signal * np.arange(dataset.rounds) / max(dataset.rounds - 1, 1)
    cell_effect = np.add.outer(trend, area_effect).ravel()
    population = np.round(rng.lognormal(10, 0.3, dataset.areas))
    weight = np.ones(cluster_count)
    if dataset.weighted:
        weight = np.where(is_urban, URBAN_WEIGHT, 1) * rng.lognormal(0, 0.25, cluster_count)
        weight *= population[cell % dataset.areas] / cell_size
    weight = weight[cluster] / weight[cluster].mean()

    columns, effect = {}, np.zeros(dataset.rows)
    predictors = _generate_predictors(rng, cluster, is_urban[cluster], remoteness.round(2)[area])
    for name, values, contribution in islice(predictors, dataset.predictors):
        effect += dataset.signal * contribution
        if name in PREDICTORS_WITH_MISSING_VALUES:
            values = values.copy()  # Later predictors are drawn from the complete values.
            values[rng.random(dataset.rows) < dataset.blanks] = np.nan
        columns[name] = values

    reference_log_odds = rng.choice(effect, REFERENCE_ROW_COUNT, p=weight / weight.sum()) + rng.normal(
        0, dataset.cluster_sd, REFERENCE_ROW_COUNT
    )
    cell_effect += _solve_intercept(
        dataset.prevalence, reference_log_odds + rng.choice(cell_effect, REFERENCE_ROW_COUNT)
    )
    risk = expit(effect + (cell_effect[cell] + rng.normal(0, dataset.cluster_sd, cluster_count))[cluster])

    digit_count = len(str(dataset.areas))
    areas = pd.Categorical.from_codes(
        area, [f"Area {index + 1:0{digit_count}}" for index in range(dataset.areas)]
    )
    years = [str(FIRST_YEAR + YEARS_APART * index) for index in range(dataset.rounds)]
    periods = pd.Categorical.from_codes(period, years, ordered=True)
    if dataset.area_predictor:
        columns["area"] = areas
    extras = {
        "true_risk": risk,
        "true_prevalence": _compute_prevalence(cell_effect, reference_log_odds)[cell[cluster]],
        "population": population[area],
    }
    available_columns = {"area": areas, "round": periods, **columns, **extras}
    for name in keep:
        if name not in available_columns:
            raise InputError(
                f"the simulated survey has no column '{name}'. {suggest_alternative(name, available_columns)}"
            )
    return Sample(
        name=dataset.name or dataset.kind,
        predictors=pd.DataFrame(columns, copy=False),
        outcomes=pd.DataFrame({dataset.outcome: (rng.random(dataset.rows) < risk).astype(float)}),
        weight=weight,
        cluster=cluster,
        cluster_stratum=pd.factorize(2 * cell + is_urban)[0],
        row=np.arange(dataset.rows),
        area=areas,
        period=periods,
        extras=pd.DataFrame({name: available_columns[name] for name in [*extras, *keep]}),
        labels={**LABELS, dataset.outcome: dataset.event},
        roles={**{role: role for role in ("weight", "cluster", "stratum", "area")}, "period": "round"},
        population="simulated children",
        flow=(("Simulated", dataset.rows),),
        notes=(
            Note(NoteKind.SIMULATION, "These data are simulated: they describe no real people or places."),
        ),
        simulated=True,
    )


def _generate_predictors(
    rng: np.random.Generator, cluster: np.ndarray, urban: np.ndarray, remoteness: np.ndarray
) -> Iterator[Predictor]:
    """Yield predictors without end. Some have a nonlinear effect or an interaction, and some have no effect."""
    row_count, cluster_count = len(cluster), cluster[-1] + 1

    def to_categorical(codes: np.ndarray, *levels: str) -> pd.Categorical:
        return pd.Categorical.from_codes(codes.astype(np.int8), levels)

    yield "residence", to_categorical(~urban, "urban", "rural"), -0.3 * urban
    yield "remoteness", remoteness, 0.0  # It acts through the area's effect.
    latent_wealth = urban + rng.normal(0, 0.5, cluster_count)[cluster] + rng.normal(0, 0.8, row_count)
    wealth = np.digitize(latent_wealth, [-0.65, 0, 0.5, 1.15])
    yield "wealth", to_categorical(wealth, "poorest", "poorer", "middle", "richer", "richest"), -0.2 * wealth
    education = np.digitize(0.5 * latent_wealth + rng.normal(size=row_count), [-0.4, 0.6, 1.6])
    yield (
        "mother_education",
        to_categorical(education, "none", "primary", "secondary", "higher"),
        -0.3 * education,
    )
    age = np.round(15 + 34 * rng.beta(2, 3.2, row_count))
    yield "mother_age", age, 0.004 * (age - 30) ** 2
    visits = rng.poisson(2.5 + 0.6 * education).astype(float)
    yield "antenatal_visits", visits, -0.3 * np.minimum(visits, 4)
    birth_order = 1.0 + rng.poisson((age - 15) / 7)
    yield "birth_order", birth_order, 0.7 * ((birth_order > 3) & (wealth < 2))
    yield "child_sex", to_categorical(rng.random(row_count) < 0.49, "male", "female"), 0.0
    radio = rng.random(row_count) < expit(latent_wealth)
    yield "radio", to_categorical(radio, "no", "yes"), -0.2 * radio
    minutes = np.round(np.exp(3.4 - 0.7 * urban + rng.normal(0, 0.6, cluster_count)[cluster]))
    yield "minutes_to_clinic", minutes, 0.5 * (minutes > 45)
    yield (
        "religion",
        to_categorical(rng.choice(3, row_count, p=[0.6, 0.3, 0.1]), "faith A", "faith B", "other"),
        0.0,
    )
    yield "household_size", birth_order + 1 + rng.poisson(1.5, row_count), 0.0
    for number in count(1):
        amount = rng.normal(size=row_count).round(2)
        values = (
            amount if number % 2 else to_categorical(np.digitize(amount, [-0.5, 0.7]), "none", "some", "many")
        )
        yield f"household_item_{number}", values, 0.0 if number % 5 else 0.1 * amount


def _compute_prevalence(shifts: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Return the mean risk of people with `log_odds`, after adding each of `shifts`."""
    grid = np.linspace(shifts.min(), shifts.max(), 100)
    return np.interp(shifts, grid, expit(np.add.outer(grid, log_odds)).mean(axis=1))


def _solve_intercept(prevalence: float, log_odds: np.ndarray) -> float:
    """Return the shift that gives people with `log_odds` a mean risk of `prevalence`."""
    shifts = logit(prevalence) - np.linspace(log_odds.max() + 1, log_odds.min() - 1, 100)
    return float(np.interp(prevalence, _compute_prevalence(shifts, log_odds), shifts))
