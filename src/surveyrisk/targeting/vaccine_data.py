"""The input of `target`: a survey's rows with every vaccine of a common set, or a table of coverage."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.areas.covariates import is_area_id
from surveyrisk.config.target import TargetSettings
from surveyrisk.data.checks import check_sample
from surveyrisk.data.load import load_sample
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.targeting.coverage_table import read_coverage, select_common_vaccines
from surveyrisk.targeting.profiles import ANY_DOSE_COLUMN, Profiles

MAX_AREA_COUNT = 5000
"""Every area is compared with every other."""


def load_coverage_profiles(settings: TargetSettings) -> tuple[Profiles, list[str]]:
    """Return the areas' profiles from the table at `coverage.path`, and notes on what was left out."""
    coverage = read_coverage(settings.coverage, settings.vaccines)
    vaccines = select_common_vaccines(coverage.missed, settings.vaccines)
    missed = coverage.missed[vaccines].dropna(how="all")
    _check_area_count(len(missed), settings)
    notes = [] if settings.vaccines else _describe_excluded(coverage.missed.columns.drop(vaccines), "areas")
    if len(empty_areas := coverage.missed.index.difference(missed.index)):
        notes.append(f"Not ranked, for having no figure for these vaccines: {', '.join(empty_areas)}.")
    missing_vaccines = [", ".join(row.index[row]) for _, row in missed.isna().iterrows()]
    details = pd.DataFrame(
        {"flag": [names and f"compared without {names}" for names in missing_vaccines]}, missed.index
    )
    if coverage.names is not None:
        details["name"] = coverage.names
    period = f" for {coverage.period}" if coverage.period else ""
    source = (
        f"The profiles are 1 minus the table's coverage{period}, taken as exact. A table of coverage cannot "
        "tell the proportions partly and not at all immunised."
    )
    return Profiles(missed, None, details, source), notes


def load_vaccine_sample(settings: TargetSettings) -> Sample:
    """Return the rows that have an area and every vaccine of the common set, with the area among the predictors."""
    extra_columns = [settings.residence] if settings.residence not in (None, "residence") else []
    all_rows = load_sample(settings.dataset, extra_columns, every_outcome=True)
    if all_rows.area is None:
        raise InputError("target ranks areas. Name their column with dataset.area=.")
    sample, notes = _select_complete_rows(all_rows, settings)
    assert sample.area is not None
    area = sample.area.remove_unused_categories()
    _check_area_count(len(area.categories), settings)
    if len(empty_areas := all_rows.area.categories.difference(area.categories)):
        notes.append(f"Not ranked, for having no rows: {', '.join(empty_areas)}.")
    if sample.period is not None and len(periods := sample.period.remove_unused_categories().categories) > 1:
        notes.append(f"The periods {', '.join(map(str, periods))} are pooled; dataset.filter= can keep one.")

    # Without the area as an input, a profile would show who lives there, and miss a failing service.
    predictors = sample.predictors
    if not any(is_area_id(column, sample) for _, column in predictors.items()):
        predictors = predictors.assign(**{sample.roles.get("area", "area"): area})
    sample = replace(sample, area=area, predictors=predictors).add_notes(NoteKind.DATA, *notes)
    for vaccine in sample.outcomes.columns[1:]:  # A predictor may leak any one of them.
        check_sample(sample.select_outcome(vaccine), settings.dataset.allow)
    sample = check_sample(sample, settings.dataset.allow)
    # Advice to choose another model is for train: here there is only the network.
    return replace(sample, notes=tuple(note for note in sample.notes if note.kind != NoteKind.SAMPLE_SIZE))


def _select_complete_rows(sample: Sample, settings: TargetSettings) -> tuple[Sample, list[str]]:
    """Return the rows with an area and a value for each common vaccine, and notes on the others."""
    assert sample.area is not None
    # A recipe's outcomes also hold composites, such as missing any vaccine.
    recipe_vaccines = getattr(settings.dataset, "vaccines", [])
    outcomes = (
        sample.outcomes.filter(recipe_vaccines)
        if recipe_vaccines and not settings.vaccines
        else sample.outcomes
    )
    vaccines = select_common_vaccines(outcomes, settings.vaccines)
    notes = [] if settings.vaccines else _describe_excluded(outcomes.columns.drop(vaccines), "rows")
    had_a_dose = sample.outcomes.filter(list({*recipe_vaccines, *settings.first_doses})).eq(0).any(axis=1)
    is_complete = sample.outcomes[vaccines].notna().all(axis=1).to_numpy() & (sample.area.codes >= 0)
    if not is_complete.any():
        raise InputError(
            f"no row has an area and all of {', '.join(vaccines)}. Choose fewer: 'vaccines=[a,b]'."
        )
    if not is_complete.all():
        notes.append(f"Rows left out for lacking the area or one of the vaccines: {np.sum(~is_complete):,}.")
    extras = sample.extras.assign(**{ANY_DOSE_COLUMN: had_a_dose})
    return replace(sample, outcomes=sample.outcomes[vaccines], extras=extras).take(is_complete), notes


def _describe_excluded(vaccines: pd.Index, unit: str) -> list[str]:
    text = (
        f"Left out for being unknown in many {unit}: {', '.join(vaccines)}. 'vaccines=[a,b]' sets the list."
    )
    return [text] if len(vaccines) else []


def _check_area_count(area_count: int, settings: TargetSettings) -> None:
    if not 2 <= area_count <= MAX_AREA_COUNT:
        raise InputError(
            f"target ranks from 2 to {MAX_AREA_COUNT:,} areas, and these data have {area_count:,}."
        )
    if (settings.worst or 0) > area_count:
        raise InputError(f"worst={settings.worst} is more than the {area_count} areas. Lower it.")
