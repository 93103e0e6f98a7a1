"""Agreement between a model's mean risk by area and the observed prevalence."""

import pandas as pd

from surveyrisk.areas.boundaries import create_hexagon_grid
from surveyrisk.areas.estimation import estimate_areas
from surveyrisk.errors import InputError
from surveyrisk.evaluation.calibration import compare_observed_and_predicted
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.sections.areas import build_agreement_plot, build_maps, build_mismatch_parts
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.studies.experiments import ExperimentContext


def compare_observed_and_predicted_areas(context: ExperimentContext, model: str) -> SectionParts:
    """Return the maps of `model` with all periods pooled, and the correlation of observed with predicted."""
    sample, settings = context.sample, context.settings
    assessment = context.get_assessment(model)
    pooled_settings = settings.areas.model_copy(update={"period": "all"})
    areas = estimate_areas(
        assessment.cross_validation or assessment.risks, pooled_settings, settings.seed, context.runner
    )
    if areas is None or sample.area is None:
        raise InputError("the dataset has no areas. Name their column with dataset.area=.")
    pooling_note = (
        "" if sample.period is None or len(sample.period.categories) < 2 else " All rounds are pooled."
    )
    training_data = "other rows" if areas.is_census else "other areas"
    parts: SectionParts = [
        f"Each area's prediction is from {model}, trained on {training_data}.{pooling_note}"
    ]
    within_area = compare_observed_and_predicted(assessment.risks, sample.area[assessment.risks.index])
    within_area = within_area[within_area["n"] >= SUPPRESSION_THRESHOLD]
    agreement_parts = [] if areas.is_census else build_agreement_plot(areas.table)
    if agreement_parts and len(within_area) >= 3:
        between = areas.table["predicted"].corr(areas.table["direct"])
        within = within_area["predicted"].corr(within_area["observed"])
        table = pd.DataFrame({"held_out": ["whole areas", "clusters"], "correlation": [between, within]})
        parts += [
            f"Where the model may train on an area's other clusters, the correlation across {len(within_area):,} "
            f"areas is {within:.2f}. That may be partly memory of the area. With whole areas held out it is "
            f"{between:.2f}.",
            ReportItem("correlation", "The correlation of observed with predicted prevalence.", table),
        ]
    if boundaries := context.boundaries:
        return [
            *parts,
            *build_maps(areas, sample, boundaries),
            *agreement_parts,
            *build_mismatch_parts(boundaries),
        ]
    if not sample.simulated:
        return [*parts, "For maps, give the areas' outlines with dataset.boundaries=FILE.", *agreement_parts]
    maps = build_maps(areas, sample, create_hexagon_grid(list(sample.area.categories)))
    return [
        *parts,
        "Simulated areas have no outlines, so each is a hexagon, in the order of their names.",
        *maps,
        *agreement_parts,
    ]
