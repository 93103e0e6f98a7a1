"""Run a study: cross-validate each experiment's candidates on its folds, then run its analyses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from surveyrisk.areas.boundaries import Boundaries
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.compare import CompareSettings
from surveyrisk.config.study import Experiment
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison, compare_candidates, create_logistic_baseline
from surveyrisk.evaluation.directions import build_contrasts
from surveyrisk.report.items import ReportItem, Section, SectionParts
from surveyrisk.report.text import join_items
from surveyrisk.stats.folds import subsample_clusters
from surveyrisk.stats.replicates import DEFAULT_REPLICATE_COUNT
from surveyrisk.studies.registry import resolve_analysis
from surveyrisk.training.cross_validation import fit_all_rows
from surveyrisk.training.fitting import Fit
from surveyrisk.training.task_runner import TaskRunner


@dataclass(frozen=True)
class ExperimentContext:
    """The data, settings and results of one experiment, which every analysis takes as its first argument.

    An analysis that the data cannot support raises InputError, and is reported as skipped.
    """

    settings: CompareSettings
    sample: Sample
    runner: TaskRunner
    name: str
    experiment: Experiment
    contexts: dict[str, ExperimentContext] = field(default_factory=dict)
    """Every experiment of the study, by name."""
    boundaries: Boundaries | None = None

    @cached_property
    def validation(self) -> Validation:
        return self.experiment.resolve_validation(self.settings.validation)

    @cached_property
    def grid(self) -> list[tuple[dict[str, str], Candidate]]:
        """Each candidate, after the labels of its choices by grid group."""
        candidates = self.experiment.build_candidates(self.settings.candidate)
        return [(axes, self.settings.knowledge.apply_to(candidate)) for axes, candidate in candidates]

    @cached_property
    def comparison(self) -> Comparison:
        """The cross-validation of the experiment's candidates, run on first access."""
        is_main = self.name == self.settings.plan.main
        baseline = create_logistic_baseline(self.settings.candidate) if is_main else None
        comparison = self.compare_candidates([candidate for _, candidate in self.grid], baseline=baseline)
        return replace(comparison, axes={candidate.name: axes for axes, candidate in self.grid if axes})

    def compare_candidates(
        self,
        candidates: Sequence[Candidate],
        sample: Sample | None = None,
        validation: Validation | None = None,
        baseline: Candidate | None = None,
        replicates: int = DEFAULT_REPLICATE_COUNT,
    ) -> Comparison:
        """Return the comparison of `candidates`, by default on the experiment's sample and folds.

        Cached fits are reused. `replicates=0` omits the confidence intervals.
        """
        threshold = self.experiment.threshold or self.settings.threshold
        rows = self.sample if sample is None else sample
        return compare_candidates(
            rows,
            candidates,
            validation or self.validation,
            threshold,
            self.settings.seed,
            self.runner,
            baseline,
            replicates,
            self.experiment.title,
        )

    def get_assessment(self, name: str) -> Assessment:
        """Return the assessment of the candidate `name`, or raise InputError if there is none or it failed."""
        assessments = self.comparison.assessments
        if name not in assessments:
            raise InputError(
                f"no candidate named '{name}' was fitted. {suggest_alternative(name, assessments)}"
            )
        return assessments[name]

    def fit_all_rows(self, candidate: Candidate) -> Fit:
        """Return `candidate` fitted on the experiment's whole sample."""
        return fit_all_rows(self.sample, candidate, self.validation.kind, self.settings.seed, self.runner)

    def build_section(self) -> Section:
        """Run the experiment's analyses and return their output as one section, without repeated paragraphs."""
        parts: SectionParts = [self.experiment.text] if self.experiment.text else []
        total_row_count = len(self.contexts[self.settings.plan.main].sample)
        if len(self.sample) < total_row_count:
            parts.append(
                f"To save time this part uses a random share of the clusters: {len(self.sample):,} of "
                f"{total_row_count:,} rows. study.experiments.{self.name}.max_rows=null uses them all."
            )
        source_context = self.contexts[self.experiment.of] if self.experiment.of else self
        for key, arguments in self.experiment.analyses.items():
            try:
                new_parts = resolve_analysis(key, arguments)(source_context)
            except InputError as error:
                new_parts = [f"Skipped: {error}"]
            parts += [
                replace(part, name=f"{self.name}_{part.name}") if isinstance(part, ReportItem) else part
                for part in new_parts
                if isinstance(part, ReportItem) or part not in parts
            ]
        # Reading the cached property would cross-validate candidates that no analysis used.
        failures = describe_failures(self.comparison) if "comparison" in vars(self) else []
        return Section(self.experiment.title, [*parts, *failures])


def describe_failures(comparison: Comparison) -> list[str]:
    """Return a sentence for each distinct error, naming the candidates that failed with it."""
    failures = comparison.failures
    return [
        f"{join_items([name for name in failures if failures[name] == reason], max_count=3)} failed: {reason}"
        for reason in dict.fromkeys(failures.values())
    ]


def create_contexts(
    settings: CompareSettings, sample: Sample, runner: TaskRunner, boundaries: Boundaries | None = None
) -> dict[str, ExperimentContext]:
    """Return the context of each experiment by name. Fit nothing, but raise InputError for an invalid preset."""
    study = settings.plan
    contexts: dict[str, ExperimentContext] = {}
    for name, experiment in study.experiments.items():
        if not experiment:
            continue
        if experiment.of and experiment.of not in contexts:
            raise InputError(
                f"study.experiments.{name}.of='{experiment.of}' is not an earlier experiment. "
                f"{suggest_alternative(experiment.of, contexts)}"
            )
        if experiment.max_rows and name == study.main:
            raise InputError(
                f"the main experiment '{name}' uses every row, so it takes no max_rows. "
                f"Set study.experiments.{name}.max_rows=null."
            )
        experiment_sample = _limit_rows(sample, experiment.max_rows, settings.seed)
        context = contexts[name] = ExperimentContext(
            settings, experiment_sample, runner, name, experiment, contexts, boundaries
        )
        # Evaluated here so that an invalid preset fails before any model is fitted.
        _ = context.grid, context.validation
        for key, arguments in experiment.analyses.items():
            resolve_analysis(key, arguments)
    if study.main not in contexts or not contexts[study.main].grid:
        raise InputError("there is nothing to compare. Give 'models=[lgb,xgb]' or study=NAME.")
    _check_declarations(settings, sample, [candidate for _, candidate in contexts[study.main].grid])
    return contexts


def _limit_rows(sample: Sample, max_rows: int | None, seed: int) -> Sample:
    """Return `sample`, or a random subset of its clusters if it has more than `max_rows` rows."""
    if max_rows is None or len(sample) <= max_rows:
        return sample
    return sample.take(subsample_clusters(sample.y, sample.fold_group, max_rows, seed))


def _check_declarations(settings: CompareSettings, sample: Sample, candidates: list[Candidate]) -> None:
    """Raise InputError if the declared knowledge or the scorecard does not match the sample or `candidates`."""
    if any(candidate.select.kind == "multidmet" for candidate in candidates):
        settings.knowledge.select_declarations(list(sample.predictors), sample.event)
    if card := settings.card:
        card.check_names(candidates)
        if card.effective_weights["knowledge"]:
            build_contrasts(settings.knowledge, sample)
