"""Dispatch from a dataset's settings to its loader."""

from collections.abc import Sequence
from pkgutil import resolve_name

from surveyrisk.config.command import AnyDataset
from surveyrisk.data.prepared import load_prepared
from surveyrisk.data.sample import Sample

LOADERS = {
    "table": "survey.loader:load_table",
    "simulated_survey": "simulated.survey:simulate_survey",
    "simulated_vaccines": "simulated.vaccines:simulate_vaccines",
    "us_measles": "panel.us_measles:load_us_measles",
    "area_periods": "panel.area_periods:load_area_periods",
    "simulated_counties": "simulated.counties:simulate_counties",
}


def load_sample(
    dataset: AnyDataset, keep: Sequence[str] = (), every_outcome: bool = False, for_model: bool = True
) -> Sample:
    """Return the dataset's study population, with the columns named in `keep` among its extras.

    With `every_outcome`, rows are kept whose main outcome is missing while another outcome is known.
    With `for_model`, a file with too many predictors is rejected as soon as its header is read.
    """
    if dataset.prepared:
        return load_prepared(dataset.prepared, keep)
    load = resolve_name(f"surveyrisk.data.{LOADERS[dataset.kind]}")
    return load(dataset, keep, every_outcome, for_model) if dataset.kind == "table" else load(dataset, keep)
