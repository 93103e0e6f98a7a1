"""`surveyrisk recalibrate`: a saved model's intercept and slope, updated to a new survey or period."""

from dataclasses import replace

from surveyrisk.commands.evaluate import ExternalData, pin_model, read_inputs
from surveyrisk.commands.output import get_output
from surveyrisk.commands.publish import check_store
from surveyrisk.commands.results import Results, create_results, write_results
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.recalibrate import RecalibrateSettings
from surveyrisk.evaluation.recalibration import recalibrate_model
from surveyrisk.report.sections.recalibration import (
    build_recalibration_section,
    describe_parent_comparison,
    describe_recalibration,
)
from surveyrisk.tracking.lookup import find_registered_version
from surveyrisk.tracking.questions import is_same_population
from surveyrisk.tracking.records import Parent
from surveyrisk.training.task_runner import TaskRunner, open_task_runner

OVERLAP_TEXT = (
    "Rows that the parent was fitted to cannot show that an update is better, so this one does not win."
)


def run(settings: RecalibrateSettings) -> None:
    timer, output = StageTimer(), get_output("recalibrate", settings, settings.model_uri)
    located, external = read_inputs(settings, output, timer)
    name, version = located.name, located.version
    with timer.measure_stage("tracking"):
        if not name:
            name, version = find_registered_version(located.model) or (None, None)
        check_store(settings, external.data.sample, name)
    with open_task_runner(settings.workers, settings.scheduler, settings.keep_work) as runner:
        results, lines = update_model(external, settings, runner, timer, name, version)
        print(*lines, sep="\n")
        write_results(results, pin_model(settings, located), output, timer)


def update_model(
    external: ExternalData,
    settings: RecalibrateSettings,
    runner: TaskRunner,
    timer: StageTimer,
    parent_name: str | None = None,
    parent_version: str | None = None,
) -> tuple[Results, list[str]]:
    """Return the results of the recalibrated model, and the findings to print.

    `parent_name` and `parent_version` identify the model of `external` in the registry, if it is there.
    """
    parent_uri = f"models:/{parent_name}/{parent_version}" if parent_name else None
    with timer.measure_stage("validation"):
        parent_assessment, notes = external.assess_model(settings, runner)
        model, assessment = recalibrate_model(external.model, parent_assessment, settings.method, parent_uri)
    assessment = replace(assessment, update=describe_recalibration(model.card, assessment))
    findings = [
        assessment.update,
        OVERLAP_TEXT if external.overlap else describe_parent_comparison(assessment, parent_assessment),
    ]
    card, sample = external.model.card, external.data.sample
    if not (has_same_population := is_same_population(card, sample)):
        findings.append(f"The parent is for {card.population}, and this update for {sample.population}.")
    results = create_results(external.data, assessment, model, settings, runner, timer)
    assert results.model and results.model.card.development
    development = results.model.card.development
    # The rows that the parent was fitted to are still no test of the updated model.
    digests = [*external.development.digests, *development.digests]
    # The new data say nothing of an absent predictor's distribution, so it keeps the parent's.
    distributions = {
        name: external.development.predictors[name] if name in settings.absent else distribution
        for name, distribution in development.predictors.items()
    }
    development = development.model_copy(update={"digests": digests, "predictors": distributions})
    is_beaten = assessment.scores.compare_with(parent_assessment.scores) == "better" and not external.overlap
    results = replace(
        results,
        model=model.with_development(development),
        parent=Parent(
            parent_name,
            parent_version,
            parent_assessment.scores.values["log_loss"],
            is_beaten,
            has_same_population,
        ),
        title=f"A model recalibrated to {sample.name}: {sample.event}",
        paragraphs=[*external.list_warnings(), " ".join(findings)],
        sections=[build_recalibration_section(assessment, parent_assessment)],
    )
    return results, [*(f"note: {note}" for note in notes), *findings]
