"""The results that the Python API returns: the commands' tables as attributes, displayed in a notebook."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from surveyrisk.commands.describe import Description
from surveyrisk.commands.results import Results
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.inspection.drift import Drift
from surveyrisk.inspection.score_card import ScoreCard, create_score_card
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.sections.prevalence import describe_prevalence
from surveyrisk.report.summary import describe_prevalence_baseline, format_sample_summary
from surveyrisk.report.writers.score_card import format_score_card
from surveyrisk.studies.verdict import describe_winner

MAX_DISPLAYED_ROWS = 40


class Displayable:
    """Shows paragraphs above a table: as HTML in a notebook, and as text elsewhere."""

    def _get_summary(self) -> tuple[list[str], pd.DataFrame]:
        raise NotImplementedError

    def __repr__(self) -> str:
        paragraphs, table = self._get_summary()
        return "\n".join(
            [*paragraphs, "", table.to_string(max_rows=MAX_DISPLAYED_ROWS, float_format="{:.3f}".format)]
        )

    def _repr_html_(self) -> str:
        paragraphs, table = self._get_summary()
        html = table.to_html(max_rows=MAX_DISPLAYED_ROWS, float_format="{:.3f}".format, na_rep="")
        return "".join(f"<p>{escape(text)}</p>" for text in paragraphs) + html


@dataclass(frozen=True, eq=False, repr=False)
class DescribeResult(Displayable, Description):
    """The tables of `surveyrisk describe`.

    Attributes:
        prevalence: A row per outcome and group, with the design-based standard error and confidence interval.
        table_one: The predictors by outcome.
        flow: The number of rows after each exclusion.
        missing: The missing values of each predictor.
    """

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, changed or left out while reading the data."""
        return tuple(self.sample.note_texts)

    def _get_summary(self) -> tuple[list[str], pd.DataFrame]:
        paragraphs = [*format_sample_summary(self.sample), describe_prevalence(self.prevalence, self.sample)]
        columns = ["event", "by", "domain", "n", "estimate", "low", "high", "flag"]
        return paragraphs, self.prevalence.filter(columns)


@dataclass(frozen=True, eq=False, repr=False)
class ScoringResult(Displayable):
    """The results of every command that scores a model."""

    _results: Results

    @property
    def assessment(self) -> Assessment:
        return self._results.assessment

    @property
    def metrics(self) -> pd.DataFrame:
        """A row per metric, with its 95% confidence interval and the baseline's value."""
        metrics = self.assessment.build_metrics()
        return pd.json_normalize(list(metrics.values()), sep="_").set_axis(list(metrics))

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold risks. `row` is the position in the frame."""
        return self.assessment.risks.to_frame()

    @property
    def areas(self) -> pd.DataFrame | None:
        """The estimate and rank of each area; None without the key `area`."""
        return self._results.areas.table if self._results.areas else None

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, changed or left out while reading the data."""
        return tuple(self.assessment.sample.note_texts)

    def _get_summary(self) -> tuple[list[str], pd.DataFrame]:
        paragraphs = [
            *format_sample_summary(self.assessment.sample),
            *self._results.paragraphs,
            describe_prevalence_baseline(self.assessment),
        ]
        return paragraphs, self.metrics


@dataclass(frozen=True, eq=False, repr=False)
class TrainResult(ScoringResult):
    """The results of `surveyrisk train`."""

    @property
    def model(self) -> SavedModel:
        """The model, fitted on all rows. `model.risk(frame)` scores raw rows; `model.save(directory)` stores it."""
        assert self._results.model
        return self._results.model

    @property
    def score_card(self) -> ScoreCard | None:
        """For `model="points"`, its `items` and the `risks` of its totals; otherwise None."""
        return create_score_card(self.model, self.assessment.sample)

    @property
    def score_card_html(self) -> str | None:
        """The printable page of `score_card`."""
        return format_score_card(score_card, self.model) if (score_card := self.score_card) else None


@dataclass(frozen=True, eq=False, repr=False)
class CompareResult(TrainResult):
    """The results of `surveyrisk compare`. The attributes of `TrainResult` are the winner's."""

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row per candidate, the winner first, with the paired difference from the winner."""
        assert self._results.leaderboard
        return self._results.leaderboard.table

    def _get_summary(self) -> tuple[list[str], pd.DataFrame]:
        leaderboard = self._results.leaderboard
        assert leaderboard
        columns = dict.fromkeys(["log_loss", "auroc", "auprc", "f2", leaderboard.metric, "hmm", "verdict"])
        paragraphs, _ = super()._get_summary()
        return [*paragraphs, *describe_winner(leaderboard)], self.leaderboard.set_index("model").filter(
            columns
        )


@dataclass(frozen=True, eq=False, repr=False)
class EvaluateResult(ScoringResult):
    """The results of `surveyrisk evaluate`."""

    _drift: Drift

    @property
    def shift(self) -> pd.DataFrame:
        """A row per predictor, with its population stability index against the training data."""
        return self._drift.predictor_shift

    @property
    def needs_recalibration(self) -> bool:
        """Whether the calibration has clearly drifted, which `recalibrate` repairs."""
        return self._drift.needs_recalibration


@dataclass(frozen=True, eq=False, repr=False)
class RecalibrateResult(TrainResult):
    """The results of `surveyrisk recalibrate`. The attributes of `TrainResult` are the recalibrated model's."""

    @property
    def beats_parent(self) -> bool:
        """Whether its log loss on held-out clusters is clearly below that of the unchanged model."""
        assert self._results.parent
        return self._results.parent.is_beaten
