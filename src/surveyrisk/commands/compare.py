"""`surveyrisk compare`: candidates on the same folds, a leaderboard, and the winner in the registry."""

from dataclasses import replace

from surveyrisk.commands.output import get_output
from surveyrisk.commands.publish import check_store
from surveyrisk.commands.results import Results, check_output, create_results, write_results
from surveyrisk.commands.study_data import StudyData, load_study_data
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.compare import CompareSettings
from surveyrisk.evaluation.leaderboard import rank_candidates
from surveyrisk.evaluation.scorecard import compute_scorecard
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.sections.scorecard import build_scorecard_section
from surveyrisk.studies.experiments import ExperimentContext, create_contexts
from surveyrisk.studies.verdict import build_leaderboard_section, describe_winner, format_leaderboard
from surveyrisk.training.fitting import Fit
from surveyrisk.training.task_runner import open_task_runner


def run(settings: CompareSettings) -> None:
    timer, output = StageTimer(), get_output("compare", settings)
    with timer.measure_stage("reading"):
        data = load_study_data(settings)
        check_output(output, data)
        print(*data.format_summary(), sep="\n")
    with open_task_runner(settings.workers, settings.scheduler, settings.keep_work) as runner:
        contexts = create_contexts(settings, data.sample, runner, data.boundaries)
        with timer.measure_stage("tracking"):
            check_store(settings, data.sample)
        results = compare_models(data, contexts, settings, timer)
        assert results.leaderboard
        print(
            "", *format_leaderboard(results.leaderboard), "", *describe_winner(results.leaderboard), sep="\n"
        )
        write_results(results, settings, output, timer)


def compare_models(
    data: StudyData, contexts: dict[str, ExperimentContext], settings: CompareSettings, timer: StageTimer
) -> Results:
    """Run the study's experiments, rank the candidates of the main one, and fit the winner on all rows."""
    sample, study = data.sample, settings.plan
    main = contexts[study.main]
    with timer.measure_stage("validation"):
        comparison = main.comparison
    with timer.measure_stage("analyses"):
        sections = [context.build_section() for context in contexts.values()] if settings.study else []
        hmm = None
        if card := settings.card:
            scorecard = compute_scorecard(comparison, card, settings.knowledge)
            sections.insert(
                0, build_scorecard_section(scorecard, card, settings.knowledge, sample, settings.seed)
            )
            hmm = scorecard.hmm
        leaderboard = rank_candidates(comparison, settings.metric, hmm)
        sections.insert(0, build_leaderboard_section(leaderboard, main))
    winner = leaderboard.winner

    @timer.measure_stage("final_fit")
    def fit_final_model() -> Fit:
        return main.fit_all_rows(winner.candidate)

    with main.runner.run_in_background(fit_final_model) as final_fit:
        results = create_results(data, winner, None, settings, main.runner, timer)
        fit = final_fit.result()
    return replace(
        results.with_model(
            SavedModel.from_fit(sample, winner.candidate, fit, winner.scores.threshold), fit.trials
        ),
        leaderboard=leaderboard,
        title=f"{study.title}: {sample.name}",
        paragraphs=[*filter(None, [study.text]), *describe_winner(leaderboard)],
        sections=sections,
    )
