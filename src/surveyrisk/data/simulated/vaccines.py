"""A simulated survey of several vaccines with planted areas, and simulated outbreak reports to go with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.simulated_vaccines import SimulatedVaccines
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.sample import Sample
from surveyrisk.data.simulated.survey import simulate_survey

VACCINE_EFFECTS = {"measles": 0.5, "dtp3": 0.2, "polio3": 0.3, "hepb3": 0.0, "bcg": -1.2}
"""Each vaccine's contribution to the log odds of being missed."""
PLANTED_EFFECT = 1.8
"""A planted area's contribution to the log odds of missing every vaccine."""
PREVENTABLE_DISEASES = {
    "measles": "fever and a spreading rash",
    "diphtheria": "a sore throat and a swollen neck",
    "polio": "sudden weakness of the legs",
}
OTHER_DISEASES = {
    "cholera": "watery diarrhoea",
    "dengue": "fever and pain behind the eyes",
    "malaria": "fever and chills",
    "anthrax": "black sores after handling cattle",
}
OPENING_TEMPLATES = (
    "The clinic in {area} reports {cases} cases of {disease}.",
    "An outbreak of {disease} was confirmed in {area} this week.",
    "Health workers in {area} have seen {cases} children with {signs}, and suspect {disease}.",
)
DETAIL_TEMPLATES = (
    "Patients have {signs}.",
    "Samples were sent to the laboratory.",
    "A team is visiting the villages.",
    "Tests for {other} were negative.",
    "Two patients are in hospital.",
)


def choose_planted_areas(dataset: SimulatedVaccines) -> np.ndarray:
    """Return the indices of the areas that are given low coverage and preventable outbreaks."""
    return np.sort(np.random.default_rng([dataset.seed, 1]).permutation(dataset.areas)[: dataset.planted])


def simulate_vaccines(dataset: SimulatedVaccines, keep: Sequence[str] = ()) -> Sample:
    """Return the simulated survey with an outcome per vaccine. No predictor tells which areas are planted."""
    settings = {"rows": dataset.rows, "areas": dataset.areas, "seed": dataset.seed}
    survey = SimulatedSurvey.parse_settings(settings | {"rounds": 1, "prevalence": 0.12, "area_sd": 0.2})
    sample = simulate_survey(survey, [*keep, "residence"])
    assert sample.area is not None
    rng, planted = np.random.default_rng([dataset.seed, 2]), choose_planted_areas(dataset)
    # A family that misses one vaccine tends to miss the others.
    family_effect = rng.normal(0, 1.5, len(sample))
    log_odds = logit(sample.extras["true_risk"].to_numpy()) + family_effect - 0.7
    log_odds += PLANTED_EFFECT * np.isin(sample.area.codes, planted)
    outcomes = {
        name: rng.random(len(sample)) < expit(log_odds + shift) for name, shift in VACCINE_EFFECTS.items()
    }
    return replace(
        sample,
        name=dataset.name or dataset.kind,
        outcomes=pd.DataFrame(outcomes).astype(float),
        extras=sample.extras[list(dict.fromkeys([*keep, "residence"]))],
        labels=sample.labels | {name: f"missed {name} (simulated)" for name in VACCINE_EFFECTS},
        notes=(
            *sample.notes,
            Note(
                NoteKind.SIMULATION, f"Planted areas: {', '.join(sample.area.categories[planted]) or 'none'}."
            ),
        ),
    )


def simulate_reports(dataset: SimulatedVaccines, areas: Sequence[str]) -> pd.DataFrame:
    """Return six years of labelled reports, in the layout of `read_documents`.

    The planted areas have nearly all the preventable outbreaks. A fifth of the areas send no report.
    """
    rng, planted = np.random.default_rng([dataset.seed, 3]), choose_planted_areas(dataset)
    reporting_areas = np.union1d(rng.permutation(len(areas))[len(areas) // 5 :], planted)
    signs, rows = PREVENTABLE_DISEASES | OTHER_DISEASES, []
    for number, day in enumerate(np.sort(rng.integers(0, 6 * 365, dataset.reports))):
        area_index = rng.choice(reporting_areas)
        is_preventable = rng.random() < (0.7 if area_index in planted else 0.02)
        disease = str(rng.choice(list(PREVENTABLE_DISEASES if is_preventable else OTHER_DISEASES)))
        template = " ".join(
            [rng.choice(OPENING_TEMPLATES), *rng.choice(DETAIL_TEMPLATES, 2, replace=False), "(Simulated.)"]
        )
        other_disease = rng.choice([name for name in signs if name != disease])
        text = template.format(
            area=areas[area_index],
            cases=rng.integers(3, 90),
            disease=disease,
            signs=signs[disease],
            other=other_disease,
        )
        date = pd.Timestamp("2005-01-01") + pd.Timedelta(days=day)
        rows.append((f"simulated {number + 1}", date, text, None, (areas[area_index],), (disease,)))
    return pd.DataFrame(rows, columns=["id", "date", "text", "link", "areas", "diseases"])
