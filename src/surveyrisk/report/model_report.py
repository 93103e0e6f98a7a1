"""The report on one model: its opening paragraphs, and its sections in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from surveyrisk.areas.boundaries import Boundaries
from surveyrisk.areas.estimates import AreaEstimates
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import create_logistic_baseline
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.inspection.model_analysis import ModelAnalysis
from surveyrisk.report.items import Section
from surveyrisk.report.sections.areas import build_areas_section, describe_priority_areas
from surveyrisk.report.sections.calibration import build_calibration_section, describe_calibration
from surveyrisk.report.sections.checklist import build_checklist_section
from surveyrisk.report.sections.decisions import build_decisions_section
from surveyrisk.report.sections.methods import build_methods_section
from surveyrisk.report.sections.participants import build_participants_section
from surveyrisk.report.sections.performance import build_performance_section
from surveyrisk.report.sections.predictors import build_predictors_section
from surveyrisk.report.sections.rules import build_rules_section
from surveyrisk.report.sections.selection import build_selection_section
from surveyrisk.report.sections.subgroups import build_subgroup_section
from surveyrisk.report.summary import describe_prevalence_baseline
from surveyrisk.report.text import COMPARISON_VERBS, format_proportion

HELD_OUT_UNITS = {
    "clusters": "clusters",
    "holdout": "clusters",
    "leave_period_out": "rounds",
    "forward": "later periods",
}
"""By `validation.kind`. The other kinds hold out rows."""
OPENING_VISITED_PROPORTION = 0.2
"""The key of `DecisionAnalysis.gains` that the opening quotes."""


def format_title(assessment: Assessment) -> str:
    """Return the report's default title."""
    event = assessment.sample.event
    suffix = "" if assessment.sample.area is None else ", and where"
    return f"{event[:1].upper()}{event[1:]}: who is at risk{suffix}"


def build_opening(analysis: ModelAnalysis, areas: AreaEstimates | None) -> list[str]:
    """Return the opening paragraphs: on the sample, performance, the baselines and where to act."""
    return [
        _describe_sample(analysis.assessment.sample, analysis.prevalence),
        _describe_performance(analysis),
        _describe_baselines(analysis.assessment),
        _describe_priorities(analysis, areas),
    ]


def iter_model_sections(
    analysis: ModelAnalysis,
    areas: AreaEstimates | None,
    boundaries: Boundaries | None,
    before: Sequence[Section] = (),
    after: Sequence[Section] = (),
) -> Iterator[Section]:
    """Yield the sections, so that the first can be written while the predictors are still being analysed.

    Those of `before` come first; those of `after` follow the areas, and precede the selection, rules and methods.
    """
    assessment, sample = analysis.assessment, analysis.assessment.sample
    yield from before
    participants = build_participants_section(sample, analysis.characteristics)
    design, *tables = participants.parts
    yield replace(participants, parts=[design, *sample.note_texts, *tables])
    yield build_performance_section(assessment)
    yield build_calibration_section(analysis.calibration)
    yield build_decisions_section(analysis.decisions, assessment.scores.values["prevalence"])
    yield build_subgroup_section(assessment, analysis.subgroups)
    yield build_predictors_section(sample, analysis.wait_for_predictors())
    if areas:
        yield build_areas_section(areas, sample, boundaries)
    yield from after
    if analysis.has_final_pipeline and (selection := build_selection_section(assessment)):
        yield selection
    if analysis.rules:
        yield build_rules_section(sample, analysis.rules)
    yield build_methods_section(assessment)
    yield build_checklist_section(assessment)


def _describe_sample(sample: Sample, prevalence: Estimate) -> str:
    complement = Estimate(1 - prevalence.value, 1 - prevalence.high, 1 - prevalence.low)
    return (
        f"This report predicts the event '{sample.event}' among {len(sample):,} {sample.population} "
        f"({sample.name}). Of these, {format_proportion(prevalence)} have the event and "
        f"{format_proportion(complement)} do not. Ranges in brackets are 95% confidence intervals."
    )


def _describe_performance(analysis: ModelAnalysis) -> str:
    assessment = analysis.assessment
    auroc = assessment.scores["auroc"]
    if np.isnan(auroc.value):
        return "The tested rows all have the same outcome, so how well they are ranked cannot be measured."
    caveat = "" if auroc.low > 0.5 + 1e-9 else " That is not clearly better than chance."
    calibration = (
        "Its output is a score, not a probability."
        if assessment.candidate.gives_scores
        else describe_calibration(analysis.calibration.coefficients)
    )
    return (
        f"On {_describe_test_data(assessment)}, the model ({assessment.name}) has "
        f"an AUROC of {auroc.to_text(2)}: given one with the event and one without, it ranks the first higher "
        f"{auroc.value:.0%} of the time, where chance gives 50%.{caveat} {calibration}"
    )


def _describe_test_data(assessment: Assessment) -> str:
    if assessment.validation is None:
        return "these data"
    unit = HELD_OUT_UNITS.get(assessment.validation.kind, "rows")
    if unit == "clusters" and "cluster" not in assessment.sample.roles:
        unit = "rows"
    return f"{unit} that it had not seen"


def _describe_baselines(assessment: Assessment) -> str:
    if assessment.beats_prevalence:
        return f"{_describe_logistic_baseline(assessment)} {describe_prevalence_baseline(assessment)}"
    if not assessment.baseline:
        return _describe_logistic_baseline(assessment)
    # Beating a regression says nothing of a model that does not beat the prevalence, so no verdict is given.
    return (
        "The baseline, plain logistic regression, has a log loss of "
        f"{assessment.baseline.scores.values['log_loss']:.4f}; "
        f"the model's is {assessment.scores.values['log_loss']:.4f}. Lower is better."
    )


def _describe_logistic_baseline(assessment: Assessment) -> str:
    candidate, scores = assessment.candidate, assessment.scores
    if not assessment.baseline:
        if assessment.cross_validation and candidate.is_equivalent_to(create_logistic_baseline(candidate)):
            return "The model is itself the baseline, plain logistic regression."
        return "No baseline could be fitted to compare it with."
    baseline_scores = assessment.baseline.scores
    baseline = "plain logistic regression" + ("" if assessment.cross_validation else " fitted to these data")
    if not np.isnan(auroc := baseline_scores.values["auroc"]):
        baseline += f" (AUROC {auroc:.2f})"
    return (
        f"The model {COMPARISON_VERBS[scores.compare_with(baseline_scores)]} the baseline, {baseline}. "
        "Its log loss, where lower is better, "
        f"is {scores.values['log_loss']:.4f} against {baseline_scores.values['log_loss']:.4f}: "
        f"a difference of {scores.compute_difference(baseline_scores, 'log_loss').to_text(4)}."
    )


def _describe_priorities(analysis: ModelAnalysis, areas: AreaEstimates | None) -> str:
    sample, gain = analysis.assessment.sample, analysis.decisions.gains[OPENING_VISITED_PROPORTION]
    text = (
        describe_priority_areas(areas, sample)
        if areas
        else "The dataset names no areas, so no places are ranked."
    )
    if not analysis.assessment.beats_prevalence or np.isnan(gain.value):
        return text
    return (
        f"{text} Visiting the {OPENING_VISITED_PROPORTION:.0%} of {sample.population} at the highest risk would "
        f"reach {format_proportion(gain)} of those with the event."
    )
