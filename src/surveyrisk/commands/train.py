"""`surveyrisk train`: validate one candidate, fit it on all rows, log and register it."""

from surveyrisk.commands.output import get_output
from surveyrisk.commands.publish import check_store
from surveyrisk.commands.results import Results, check_output, create_results, write_results
from surveyrisk.commands.study_data import StudyData, load_study_data
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.train import TrainSettings
from surveyrisk.data.splits import make_folds
from surveyrisk.evaluation.assessment import assess_results
from surveyrisk.evaluation.comparison import create_logistic_baseline
from surveyrisk.models.saved import SavedModel
from surveyrisk.stats.folds import Fold
from surveyrisk.training.cross_validation import cross_validate, fit_all_rows
from surveyrisk.training.fitting import Fit
from surveyrisk.training.task_runner import TaskRunner, open_task_runner


def run(settings: TrainSettings) -> None:
    timer, output = StageTimer(), get_output("train", settings)
    with timer.measure_stage("reading"):
        data = load_study_data(settings)
        check_output(output, data)
        print(*data.format_summary(), sep="\n")
        folds = make_folds(data.sample, settings.validation, settings.seed)
    with timer.measure_stage("tracking"):
        check_store(settings, data.sample)
    with open_task_runner(settings.workers, settings.scheduler, settings.keep_work) as runner:
        write_results(train_model(data, folds, settings, runner, timer), settings, output, timer)


def train_model(
    data: StudyData, folds: list[Fold], settings: TrainSettings, runner: TaskRunner, timer: StageTimer
) -> Results:
    """Cross-validate the candidate and the baseline. Then fit it on all rows, beside the intervals and the areas."""
    sample, candidate, seed = data.sample, settings.candidate, settings.seed
    with timer.measure_stage("validation"):
        result = cross_validate(sample, candidate, folds, seed, runner)
    with timer.measure_stage("baseline"):
        logistic, baseline = create_logistic_baseline(candidate), None
        if not logistic.is_equivalent_to(candidate):
            baseline = cross_validate(sample, logistic, folds, seed, runner, "Baseline")

    @timer.measure_stage("final_fit")
    def fit_final_model() -> Fit:
        return fit_all_rows(sample, candidate, settings.validation.kind, seed, runner)

    with runner.run_in_background(fit_final_model) as final_fit:
        with timer.measure_stage("intervals"):
            (assessment,) = assess_results([result], baseline, settings.validation, settings.threshold, seed)
        results = create_results(data, assessment, None, settings, runner, timer)
        fit = final_fit.result()
    return results.with_model(SavedModel.from_fit(sample, candidate, fit, settings.threshold), fit.trials)
