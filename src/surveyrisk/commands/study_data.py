"""The load step of train, compare and evaluate: every input, read once and checked before any fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.areas.boundaries import Boundaries, read_boundaries
from surveyrisk.areas.estimation import check_areas
from surveyrisk.config.panel import PanelDataset
from surveyrisk.config.table import TableDataset
from surveyrisk.config.train import ScoringSettings, TrainSettings
from surveyrisk.config.validation import Validation
from surveyrisk.data.checks import check_sample
from surveyrisk.data.load import load_sample
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.panel.panel import Panel, load_panel
from surveyrisk.data.sample import Sample
from surveyrisk.data.survey.loader import load_frame
from surveyrisk.errors import InputError
from surveyrisk.evaluation.subgroups import build_subgroups
from surveyrisk.report.sections.areas import describe_mismatches
from surveyrisk.report.summary import format_sample_summary
from surveyrisk.training.cross_validation import check_candidate


@dataclass(frozen=True, eq=False)
class StudyData:
    sample: Sample
    boundaries: Boundaries | None
    panel: Panel | None
    """The source of `sample` if the dataset has a next period to forecast."""

    def format_summary(self) -> list[str]:
        """Return the lines that say who is in the study, and which areas have no boundary."""
        mismatches = describe_mismatches(self.boundaries) if self.boundaries else []
        return [*format_sample_summary(self.sample), *(f"note: {text}" for text in mismatches)]


def load_study_data(settings: TrainSettings, frame: pd.DataFrame | None = None) -> StudyData:
    """Return the data to fit on. `frame`, if given, replaces the files of a table dataset."""
    check_candidate(settings.candidate, settings.seed)
    dataset, columns = settings.dataset, list(dict.fromkeys(settings.columns))
    panel = load_panel(dataset) if isinstance(dataset, PanelDataset) else None
    if frame is not None:
        assert isinstance(dataset, TableDataset)
        sample = load_frame(frame, dataset, columns)
    else:
        sample = (
            panel.build_sample(columns) if panel and not dataset.prepared else load_sample(dataset, columns)
        )
    sample = check_sample(sample.drop_predictors(settings.roles), dataset.allow)
    sample = sample.add_notes(NoteKind.LEAKAGE, *_describe_split_clusters(sample, settings.validation))
    return create_study_data(sample, settings, panel)


def create_study_data(sample: Sample, settings: ScoringSettings, panel: Panel | None = None) -> StudyData:
    """Return `sample` with its boundaries. Raise InputError for area or report settings that do not fit it."""
    check_areas(sample, settings.areas)
    build_subgroups(sample, settings.report.subgroups)
    return StudyData(sample, _read_sample_boundaries(sample, settings), panel)


def _read_sample_boundaries(sample: Sample, settings: ScoringSettings) -> Boundaries | None:
    path, key = settings.dataset.boundaries, settings.report.boundary_key
    if path is None:
        if key:
            raise InputError("report.boundary_key needs a boundary file. Add dataset.boundaries=FILE.")
        return None
    if sample.area is None:
        raise InputError(
            "dataset.boundaries needs a dataset with areas. Name their column with dataset.area=."
        )
    return read_boundaries(path, list(map(str, sample.area.categories)), key)


def _describe_split_clusters(sample: Sample, validation: Validation) -> list[str]:
    """Return a warning if `validation` puts rows of one cluster in both the training and the test set."""
    if validation.kind in ("forward", "leave_period_out") and sample.cluster_group is not None:
        return [
            "With whole periods held out, a cluster or household that recurs is on both sides: the scores are "
            "for another period, not for new places."
        ]
    if validation.kind not in ("rows", "predefined"):
        return []
    fold = np.arange(len(sample)) if validation.kind == "rows" else sample.extras.get(validation.column, 0)
    fold_counts = (
        pd.DataFrame({"cluster": sample.fold_group, "fold": fold}).groupby("cluster")["fold"].nunique()
    )
    if not (split_count := (fold_counts > 1).sum()):
        return []
    return [
        f"{split_count:,} clusters are in several folds, so the scores may overstate accuracy in new places."
    ]
