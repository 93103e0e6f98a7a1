"""From profiles and outbreak reports to the ranked table of areas."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from surveyrisk.config.simulated_vaccines import SimulatedVaccines
from surveyrisk.config.target import TargetSettings
from surveyrisk.data.sample import Sample
from surveyrisk.data.simulated.vaccines import simulate_reports
from surveyrisk.errors import InputError
from surveyrisk.targeting.documents import read_documents
from surveyrisk.targeting.outbreak_evidence import gather_evidence
from surveyrisk.targeting.pareto import list_lagging_vaccines, tabulate_pareto_ranks
from surveyrisk.targeting.priority import (
    compute_cross_entropy,
    compute_priorities,
    resample_coverage_signal,
    resample_outbreak_signal,
)
from surveyrisk.targeting.profiles import Profiles
from surveyrisk.targeting.ranking.evidence import Evidence
from surveyrisk.targeting.ranking.ranker import Ranker
from surveyrisk.targeting.survey_profiles import SurveyProfiles, estimate_survey_profiles
from surveyrisk.targeting.vaccine_data import load_coverage_profiles, load_vaccine_sample
from surveyrisk.training.task_runner import TaskRunner


@dataclass(frozen=True, eq=False)
class TargetData:
    name: str
    source: Sample | Profiles
    """A survey's rows, or the profiles of a coverage table."""
    vaccines: list[str]
    area_spellings: dict[str, str]
    """Each area, by its id and by its name if that is unique."""
    documents: pd.DataFrame | None
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Targets:
    table: pd.DataFrame
    """The rows of targets.csv, the most urgent first."""
    profiles: Profiles
    survey: SurveyProfiles | None
    evidence: Evidence | None
    notes: list[str]


def load_target_data(settings: TargetSettings) -> TargetData:
    """Return the coverage table or else the survey, with the outbreak reports if there are any."""
    source: Sample | Profiles
    if settings.coverage.path:
        source, notes = load_coverage_profiles(settings)
        name, vaccines, areas = settings.coverage.path.stem, source.missed.columns, source.missed.index
        area_names = source.details.get("name", pd.Series()).dropna().drop_duplicates(keep=False)
    else:
        source = load_vaccine_sample(settings)
        assert source.area is not None
        name, vaccines, areas = source.name, source.outcomes.columns, source.area.categories
        notes, area_names = list(source.note_texts), pd.Series()
    spellings = dict(zip(areas, areas, strict=True))
    spellings |= {alias: area for area, alias in area_names.items() if alias not in spellings}
    return TargetData(name, source, list(vaccines), spellings, _load_documents(settings, areas), notes)


def rank_targets(
    data: TargetData, ranker: Ranker | None, settings: TargetSettings, runner: TaskRunner
) -> Targets:
    """Return the ranked areas. Without `ranker`, one is fitted if there are reports."""
    evidence, notes, source = None, data.notes, data.source

    def estimate_profiles() -> tuple[SurveyProfiles | None, Profiles]:
        if not isinstance(source, Sample):
            return None, source
        survey = estimate_survey_profiles(source, settings, runner)
        return survey, survey.profiles

    with runner.run_in_background(estimate_profiles) as estimates:
        if data.documents is not None:
            evidence, more_notes = gather_evidence(
                data.documents, data.area_spellings, data.vaccines, settings, ranker
            )
            notes = notes + more_notes
        survey, profiles = estimates.result()
    return Targets(tabulate_targets(profiles, evidence, settings), profiles, survey, evidence, notes)


def tabulate_targets(profiles: Profiles, evidence: Evidence | None, settings: TargetSettings) -> pd.DataFrame:
    """Return a row per area with its priority, Pareto tier and profile, the most urgent first."""
    missed, outbreak_signal = profiles.missed, None
    coverage_signal = resample_coverage_signal(missed, profiles.errors, settings.tolerance)
    if evidence:
        outbreak_signal = resample_outbreak_signal(
            evidence.build_incidence_matrix(missed.index), settings.replicates, settings.seed
        )
    worst_count = settings.worst or max(min(10, len(missed) // 3), 1)
    table = compute_priorities(missed, coverage_signal, outbreak_signal, settings.margin, worst_count)
    pareto = tabulate_pareto_ranks(missed, settings.tolerance, settings.margin)
    table["vaccines"] = list_lagging_vaccines(missed, pareto)
    if evidence:
        table = table.join(evidence.summarize_areas(missed.index))
        table["cross_entropy"] = compute_cross_entropy(
            table["coverage_signal"], table["high_reports"].clip(upper=1)
        )
    parts = [
        table,
        pareto.rename(columns={"tier": "pareto_tier"}),
        missed.add_suffix("_missed"),
        profiles.details,
    ]
    return pd.concat(parts, axis=1).rename_axis("area").reset_index().sort_values("rank", ignore_index=True)


def _load_documents(settings: TargetSettings, areas: Sequence[str]) -> pd.DataFrame | None:
    dataset = settings.dataset
    if settings.documents.path:
        return read_documents(settings.documents)
    if isinstance(dataset, SimulatedVaccines) and dataset.reports and not settings.coverage.path:
        return simulate_reports(dataset, areas)
    if settings.ranker_uri or settings.documents.labels:
        raise InputError("there are no reports to rank. Name their table with documents.path=.")
    return None
