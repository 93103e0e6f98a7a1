"""Simulated counties on a grid, with outbreaks that arrive by air and spread to neighbours."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import expit

from surveyrisk.config.panel import SimulatedCounties
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.panel.air_travel import compute_air_exposure
from surveyrisk.data.panel.neighbours import build_adjacency
from surveyrisk.data.panel.panel import Panel
from surveyrisk.data.sample import Sample

STATE_SIDE = 8
"""A state is a square of this many counties a side."""
FIRST_YEAR = 2001
KINDS = pd.DataFrame(
    {
        "proportion": [0.08, 0.25, 0.45, 0.22],
        "log_population": [12.6, 11.0, 9.7, 9.3],
        "pct_poverty": [20, 13, 21, 34],
        "pct_uninsured": [11, 6, 9, 16],
        "pct_over_65": [13, 17, 24, 19],
        "pct_foreign_born": [20, 9, 2, 5],
        "household_size": [2.5, 2.7, 2.3, 2.9],
    },
    index=["city", "suburb", "farmland", "remote"],
)
"""The kinds of county, with their typical values. The kind is no predictor: clustering should recover it."""


def simulate_counties(dataset: SimulatedCounties, keep: Sequence[str] = ()) -> Sample:
    return simulate_panel(dataset).build_sample(keep)


def simulate_panel(dataset: SimulatedCounties) -> Panel:
    """Return `dataset.periods` simulated years and one to forecast. The extras hold each `true_risk` and `kind`."""
    rng, county_count = np.random.default_rng(dataset.seed), dataset.counties
    areas, neighbours = _build_grid(county_count)
    kinds = KINDS.iloc[rng.choice(len(KINDS), county_count, p=KINDS["proportion"])]
    counties = _draw_counties(kinds, pd.factorize(areas["group"])[0], rng)
    population = counties["population"].to_numpy()
    airports = np.argsort(-population)[: county_count // 40]
    period_tables, risks, cases = [], [], [np.zeros(county_count)]
    for _ in range(dataset.periods + 1):
        arrivals = {
            "area": airports,
            "passengers": population[airports] / 5,
            "incidence": rng.lognormal(3, 1, len(airports)),
        }
        table = counties.join(compute_air_exposure(pd.DataFrame(arrivals), population, neighbours))
        table["mmr"] = (table["mmr"] + rng.normal(0, 0.5, county_count)).clip(upper=100).round(1)
        risks.append(_compute_risk(table, cases[-1], neighbours, dataset.prevalence))
        outbreak_size = rng.geometric(1 / (1 + (100 - table["mmr"]) / 2))
        cases.append((rng.random(county_count) < risks[-1]) * outbreak_size.astype(float))
        period_tables.append(table.assign(mmr=table["mmr"].mask(rng.random(county_count) < 0.1)))
    period, area = np.divmod(np.arange(len(period_tables) * county_count), county_count)
    return Panel(
        dataset,
        areas,
        periods=[str(FIRST_YEAR + index) for index in range(len(period_tables))],
        area=area,
        period=period,
        base_predictors=pd.concat(period_tables, ignore_index=True),
        cases=np.concatenate([*cases[1:-1], np.full(county_count, np.nan)]),
        neighbours=neighbours,
        extras=pd.DataFrame({"true_risk": np.concatenate(risks), "kind": pd.Categorical(kinds.index[area])}),
        default_extras=("true_risk", "kind"),
        notes=(Note(NoteKind.SIMULATION, "These counties are simulated and describe no real place."),),
        row_description="simulated county-years",
        simulated=True,
    )


def _build_grid(county_count: int) -> tuple[pd.DataFrame, csr_array]:
    """Return the counties' names and states, and their adjacency matrix, on a square grid."""
    side, county = int(np.ceil(np.sqrt(county_count))), np.arange(county_count)
    row, column = np.divmod(county, side)
    state = pd.factorize(row // STATE_SIDE * side + column // STATE_SIDE)[0] + 1
    areas = pd.DataFrame(
        {
            "area_name": [f"Simulated county {index + 1}" for index in county],
            "group": [f"Simulated state {number}" for number in state],
        },
        index=[f"S{index + 1:0{len(str(county_count))}}" for index in county],
    )
    east, south = county[(column < side - 1) & (county < county_count - 1)], county[: county_count - side]
    return areas, build_adjacency(np.append(east, south), np.append(east + 1, south + side), county_count)


def _draw_counties(kinds: pd.DataFrame, state: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Return each county's predictors, drawn around the typical values in its row of `kinds`."""
    county_count = len(kinds)
    table = kinds.drop(columns=["proportion", "log_population"]).reset_index(drop=True)
    table *= rng.lognormal(0, [0.1, 0.12, 0.07, 0.15, 0.03], table.shape)
    table.insert(0, "population", np.round(rng.lognormal(kinds["log_population"], 0.6)))
    table["density"] = table["population"] / rng.lognormal(6.4, 0.3, county_count)
    table["pct_no_internet"] = table["pct_poverty"] * rng.normal(0.6, 0.03, county_count)
    table["exemptions"] = rng.gamma(8, 0.4, state.max() + 1)[state]
    table["mmr"] = 99 - table["exemptions"] - rng.gamma(2, table["pct_uninsured"] / 7)
    return table.round(2)


def _compute_risk(
    table: pd.DataFrame, previous_cases: np.ndarray, neighbours: csr_array, prevalence: float
) -> np.ndarray:
    """Return each county's outbreak risk, with the intercept that makes their mean `prevalence`."""
    log_odds = (
        0.9 * np.log(table["population"])
        + 0.3 * (93 - table["mmr"]).clip(-2, 8)
        + 0.5 * np.log1p(table["air_measles_exposure"])
        + 0.4 * np.log1p(previous_cases)
        + 0.5 * np.log1p(neighbours @ previous_cases)
    ).to_numpy()
    return expit(log_odds + brentq(lambda shift: expit(log_odds + shift).mean() - prevalence, -50, 50))
