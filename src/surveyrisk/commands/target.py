"""`surveyrisk target`: rank areas vaccine by vaccine, with outbreak reports as evidence."""

from pathlib import Path

from surveyrisk.commands.output import get_output, list_files
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.target import TargetSettings
from surveyrisk.data.sample import Sample
from surveyrisk.report.items import Section
from surveyrisk.report.sections.targets import build_target_report, select_priority_columns
from surveyrisk.report.sections.vaccines import (
    build_residence_section,
    build_status_section,
    build_validation_section,
    describe_validation,
)
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.report.writers.html import write_report
from surveyrisk.targeting.ranking.storage import RANKER_FILES, save_ranker
from surveyrisk.targeting.targets import TargetData, Targets, load_target_data, rank_targets
from surveyrisk.tracking.ranker import log_ranker, resolve_ranker
from surveyrisk.tracking.runs import check_store, start_run
from surveyrisk.training.task_runner import open_task_runner

MAX_PRINTED_AREAS = 10


def run(settings: TargetSettings) -> None:
    # ranker_uri is not protected as an input: a ranker read from the output directory is written back as it was.
    timer, output = StageTimer(), get_output("target", settings)
    data = load_target_data(settings)
    ranker = resolve_ranker(settings.ranker_uri) if settings.ranker_uri else None
    output.check(_list_output_paths(data))
    check_store(experiment_name := f"{data.name}-target")
    with open_task_runner(settings.workers, settings.scheduler, settings.keep_work) as runner:
        targets = rank_targets(data, ranker, settings, runner)
        paragraphs, sections = _build_report(targets, settings)
        with output.stage() as directory:
            _write_tables(targets, directory)
            title, simulated = (
                f"{data.name}: areas to target",
                bool(targets.survey and targets.survey.sample.simulated),
            )
            write_report(directory, title, paragraphs, sections, simulated, output.list_reserved_stems())
            written_paths = list_files(directory)  # The output directory may also hold the user's files.

    head = select_priority_columns(targets.table).head(MAX_PRINTED_AREAS)
    head = head.drop(columns=["rank_low", "rank_high"], errors="ignore")
    print(*(f"note: {note}" for note in targets.notes), *paragraphs, "", sep="\n")
    print(head.to_string(index=False, float_format="{:.2f}".format, max_colwidth=40))
    print(f"\nTargets: {output.directory / 'targets.csv'} ({len(targets.table):,} areas)")
    print(f"Report:  {output.directory / 'report.html'}")
    print(
        *_log_run(
            targets, experiment_name, settings, output.directory, written_paths, timer.get_seconds()["total"]
        ),
        sep="\n",
    )


def _list_output_paths(data: TargetData) -> list[str]:
    paths = ["targets.csv", "report.html"]
    if isinstance(data.source, Sample):
        paths.append("validation.csv")
    if data.documents is not None:
        paths += ["evidence.csv", "ranked_documents.csv", *(f"ranker/{name}" for name in RANKER_FILES)]
    return paths


def _build_report(targets: Targets, settings: TargetSettings) -> tuple[list[str], list[Section]]:
    survey_sections, survey_paragraphs = [], []
    if survey := targets.survey:
        survey_paragraphs = [describe_validation(survey.scores)]
        survey_sections = [
            build_residence_section(survey.by_residence),
            build_status_section(survey.overall_status, survey.area_status),
            build_validation_section(
                survey.scores, survey.profiles.missed, survey.sample, settings.threshold
            ),
        ]
    paragraphs, sections = build_target_report(
        targets.table, targets.profiles, targets.evidence, survey_sections, targets.notes, settings
    )
    return paragraphs + survey_paragraphs, sections


def _write_tables(targets: Targets, directory: Path) -> None:
    write_csv(targets.table, directory / "targets.csv")
    if targets.survey:
        write_csv(targets.survey.scores, directory / "validation.csv")
    if evidence := targets.evidence:
        write_csv(evidence.high, directory / "evidence.csv")
        write_csv(evidence.tabulate_ranks(), directory / "ranked_documents.csv")
        save_ranker(evidence.ranker, directory / "ranker")


def _log_run(
    targets: Targets,
    experiment_name: str,
    settings: TargetSettings,
    directory: Path,
    written_paths: list[str],
    seconds: float,
) -> list[str]:
    """Log the run, and return the lines that say where. A report that quotes private documents is not uploaded."""
    lines, documents = [], settings.documents
    with start_run("target", experiment_name, "target", seconds) as mlflow_run:
        mlflow_run.log_settings("target", settings)
        names = ["targets.csv"]
        if survey := targets.survey:
            names.append("validation.csv")
            mlflow_run.log_sample(survey.sample)
            metrics = survey.scores.set_index(["vaccine", "model"]).select_dtypes("number").stack()
            mlflow_run.log_batch({"/".join(key): value for key, value in metrics.items()})
        if targets.evidence is None or documents.public:
            names += [
                path for path in written_paths if path.startswith(("report.html", "evidence.csv", "figures/"))
            ]
        mlflow_run.log_files(directory, [directory / name for name in names])
        if targets.evidence:
            metrics = targets.evidence.summarize_queries().set_index("query").select_dtypes("number").stack()
            mlflow_run.log_batch({"/".join(["query", *key]): value for key, value in metrics.items()})
            uri = log_ranker(mlflow_run, directory / "ranker", documents.public or not documents.path)
            reason = "it holds the reports' words, so it went to no server; see documents.public"
            lines.append(f"Ranker:  ranker_uri={uri or f'{directory / "ranker"}  ({reason})'}")
    return [*lines, f"Run:     {mlflow_run.link}"]
