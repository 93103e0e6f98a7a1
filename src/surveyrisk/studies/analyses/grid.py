"""The effect of one choice in a study's grid, with the other choices fixed."""

from collections.abc import Sequence

import pandas as pd

from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.studies.experiments import ExperimentContext


def contrast_choices(
    context: ExperimentContext, group: str, metrics: Sequence[str] = ("auroc", "f1")
) -> SectionParts:
    """Return the paired differences in `metrics` between each later choice in the grid's `group` and the first."""
    if group not in context.experiment.grid:
        raise InputError(
            f"the grid has no group '{group}'. {suggest_alternative(group, context.experiment.grid)}"
        )
    assessments, first_choice = context.comparison.assessments, context.grid[0][0][group]
    by_axes = {tuple(axes.items()): assessments.get(name) for name, axes in context.comparison.axes.items()}
    rows = []
    for axes, assessment in by_axes.items():
        reference = by_axes[tuple((dict(axes) | {group: first_choice}).items())]
        if assessment and reference and assessment is not reference:
            differences = {
                METRIC_LABELS[metric]: assessment.scores.compute_difference(reference.scores, metric)
                for metric in metrics
            }
            rows.append({"model": assessment.name} | differences)
    caption = f"The change from the same candidate with '{first_choice}', with paired 95% intervals."
    return [ReportItem(f"{group}_contrast", caption, pd.DataFrame(rows))] if rows else []
