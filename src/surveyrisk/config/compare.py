"""Settings of `surveyrisk compare`."""

from typing import Literal

from surveyrisk.config.candidate import Metric
from surveyrisk.config.command import refuse_keys
from surveyrisk.config.scorecard import Scorecard
from surveyrisk.config.study import Experiment, Study
from surveyrisk.config.train import TrainSettings


class CompareSettings(TrainSettings):
    models: list[str] = []
    """The models to cross-validate on the same folds. A study names its own."""
    metric: Metric | Literal["hmm"] = "log_loss"
    """The metric that selects the best candidate. `hmm` is the scorecard's score."""
    scorecard: Scorecard | None = None
    """The weighted criteria that give each candidate an `hmm` score. Keys left out keep their defaults."""
    study: Study | None = None
    """A preset of experiments and analyses, such as a paper's. The command line overrides its values."""

    def get_unused_keys(self) -> dict[str, str]:
        if self.study:
            unused = refuse_keys("models", remedy="A study names its own candidates. Omit models= or study=.")
        else:
            unused = refuse_keys("model", remedy="Name the candidates with 'models=[logistic,rf]'.")
        return super().get_unused_keys() | unused

    @property
    def card(self) -> Scorecard | None:
        """The scorecard to apply, if any. `metric=hmm` implies the default one."""
        return self.scorecard or (Scorecard.parse_settings({}) if self.metric == "hmm" else None)

    @property
    def plan(self) -> Study:
        """The study, or the comparison of `models` expressed as a study with one experiment."""
        if self.study:
            return self.study
        experiment = Experiment(title="Comparison", grid={"model": list(dict.fromkeys(self.models))})
        return Study(
            name="compare", title="Comparison of models", main="models", experiments={"models": experiment}
        )
