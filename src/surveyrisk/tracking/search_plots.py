"""Optuna's three plots of a hyperparameter search, as SVG with a panel for each learner.

Matplotlib would add a tenth to the time of the default `train`, and these need only lines, dots and bars.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate
from typing import Any, Self

from surveyrisk.stats.metrics import get_direction

Trial = dict[str, Any]
BOOKKEEPING_KEYS = ("model", "trial", "state", "score", "weight")
MIN_IMPORTANCE_TRIALS = 3
LOG_SCALE_RATIO = 20
"""An axis is logarithmic if its values are positive and span this factor."""
WIDTH, PANEL_HEIGHT = 900, 300
LEFT, RIGHT, TOP, BOTTOM = 90, WIDTH - 70, 60, PANEL_HEIGHT - 65
BLUE, ORANGE, GREY = "#0b6aa8", "#d55e00", "#9aa5b1"


@dataclass(frozen=True)
class Axis:
    """The distinct values of one hyperparameter, sorted."""

    levels: list[Any]
    is_numeric: bool

    @classmethod
    def from_values(cls, values: Sequence[Any]) -> Self:
        is_numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
        return cls(sorted(set(values if is_numeric else map(str, values))), is_numeric)

    @property
    def is_logarithmic(self) -> bool:
        return self.is_numeric and 0 < self.levels[0] * LOG_SCALE_RATIO <= self.levels[-1]

    def get_position(self, value: Any, start: float = BOTTOM, end: float = TOP) -> float:
        """Return the coordinate of `value` on an axis that runs from `start` to `end`."""
        if len(self.levels) == 1:
            return (start + end) / 2
        if not self.is_numeric:
            return start + (end - start) * self.levels.index(str(value)) / (len(self.levels) - 1)
        low, high, value = map(
            math.log if self.is_logarithmic else float, (self.levels[0], self.levels[-1], value)
        )
        return start + (end - start) * (value - low) / (high - low)


def draw_search_plots(trials: Sequence[Trial], metric: str) -> dict[str, str]:
    """Return each plot's SVG by its name, or none without a scored trial. `metric` is what `score` measures."""
    by_model = defaultdict(list)
    for trial in trials:
        by_model[trial["model"]].append(trial)
    searches = {model: search for model, search in by_model.items() if _select_scored(search)}
    panels = {
        "history": _draw_history,
        "importance": _draw_importance,
        "parallel_coordinates": _draw_coordinates,
    }
    return {name: _stack_panels(draw, searches, metric) for name, draw in panels.items() if searches}


def compute_importances(trials: Sequence[Trial], metric: str) -> dict[str, float]:
    """Return Optuna's PED-ANOVA importances for reaching the best 30% of the trials, or none if those are too few."""
    import optuna

    scored = _select_scored(trials)
    axes = {name: axis for name, axis in _create_axes(scored).items() if len(axis.levels) > 1}
    if len(scored) < MIN_IMPORTANCE_TRIALS or not axes or len({trial["score"] for trial in scored}) == 1:
        return {}
    distributions = {
        name: optuna.distributions.FloatDistribution(axis.levels[0], axis.levels[-1], log=axis.is_logarithmic)
        if axis.is_numeric
        else optuna.distributions.CategoricalDistribution(axis.levels)
        for name, axis in axes.items()
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler())
    for trial in scored:
        params = {
            name: trial[name] if axes[name].is_numeric else str(trial[name]) for name in axes if name in trial
        }
        study.add_trial(
            optuna.trial.create_trial(
                params=params,
                distributions={name: distributions[name] for name in params},
                value=get_direction(metric) * trial["score"],
            )
        )
    # Optuna warns of a hyperparameter that one trial alone has or lacks, and leaves that trial out.
    warnings.filterwarnings("ignore", "Some regimes for parameter|Target and region quantiles")
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _draw_history(trials: Sequence[Trial], metric: str) -> Iterator[str]:
    scored = sorted(
        _select_scored(trials), key=lambda trial: trial["trial"]
    )  # Imputations repeat the numbers.
    numbers = Axis.from_values([trial["trial"] for trial in trials])
    scores = Axis.from_values([trial["score"] for trial in scored])
    yield _draw_text(RIGHT, 24, "dot: a trial; line: the best so far; ×: pruned or failed", "end")
    yield from _draw_axis(LEFT - 30, metric, scores)
    yield _draw_text((LEFT + RIGHT) / 2, BOTTOM + 52, "trial")
    for number in numbers.levels[:: math.ceil(len(numbers.levels) / 20)]:
        yield _draw_text(numbers.get_position(number, LEFT, RIGHT), BOTTOM + 34, number)
    best_scores = accumulate((trial["score"] for trial in scored), max if get_direction(metric) > 0 else min)
    steps = [
        f"H{numbers.get_position(trial['trial'], LEFT, RIGHT):.1f} V{scores.get_position(best):.1f}"
        for trial, best in zip(scored, best_scores, strict=True)
    ]
    path = f"{steps[0].replace('H', 'M').replace('V', '')} {' '.join(steps)} H{RIGHT}"
    yield f'<path d="{path}" fill="none" stroke="{ORANGE}" stroke-width="2"/>'
    for trial in trials:
        x = numbers.get_position(trial["trial"], LEFT, RIGHT)
        if trial in scored:
            yield f'<circle cx="{x:.1f}" cy="{scores.get_position(trial["score"]):.1f}" r="4" fill="{BLUE}"/>'
        else:
            yield _draw_text(x, BOTTOM + 18, "×")


def _draw_importance(trials: Sequence[Trial], metric: str) -> Iterator[str]:
    if not (importances := compute_importances(trials, metric)):
        text = f"Importance needs {MIN_IMPORTANCE_TRIALS} scored trials that differ. Try search=thorough."
        yield _draw_text(WIDTH / 2, PANEL_HEIGHT / 2, text)
        return
    yield _draw_text(RIGHT, 24, f"importance for {metric} (PED-ANOVA); rough with few trials", "end")
    start, spacing = LEFT + 110, min(30, (PANEL_HEIGHT - TOP) / len(importances))
    for index, (name, importance) in enumerate(importances.items()):
        y, width = TOP + index * spacing, importance * (RIGHT - start)
        yield f'<rect x="{start}" y="{y - 12:.1f}" width="{width:.1f}" height="{spacing * 0.7:.1f}" fill="{BLUE}"/>'
        yield _draw_text(start - 8, y + spacing * 0.35 - 8, name, "end")
        yield _draw_text(start + width + 6, y + spacing * 0.35 - 8, f"{importance:.2f}", "start")


def _draw_coordinates(trials: Sequence[Trial], metric: str) -> Iterator[str]:
    scored = sorted(_select_scored(trials), key=lambda trial: get_direction(metric) * trial["score"])
    axes = {"score": Axis.from_values([trial["score"] for trial in scored])} | _create_axes(scored)
    spacing = (RIGHT - LEFT) / max(len(axes) - 1, 1)
    yield _draw_text(RIGHT, 24, "orange: the best trial; blue: also in the model; grey: the others", "end")
    for trial in scored:
        colour = ORANGE if trial is scored[-1] else BLUE if trial.get("weight") else GREY
        points = [
            f"{LEFT + index * spacing:.1f},{axis.get_position(trial[name]):.1f}" if name in trial else None
            for index, (name, axis) in enumerate(axes.items())
        ]
        # A line breaks at a hyperparameter that its trial lacks; `h0` draws a dot at each value.
        path = " ".join(
            f"{'L' if previous else 'M'}{point} h0"
            for previous, point in zip([None, *points], points, strict=False)
            if point
        )
        width = 1.2 if colour == GREY else 2.5
        yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"/>'
    for index, (name, axis) in enumerate(axes.items()):
        yield from _draw_axis(LEFT + index * spacing, metric if name == "score" else name, axis, index % 3)


def _draw_axis(x: float, name: str, axis: Axis, title_row: int = 0) -> Iterator[str]:
    """Yield a vertical axis. Its title is `title_row` lines down, so that neighbours' titles do not overlap."""
    yield f'<path d="M{x:.1f} {TOP} V{BOTTOM}" stroke="#1d2733"/>'
    yield _draw_text(x, BOTTOM + 20 + 15 * title_row, name + " (log)" * axis.is_logarithmic)
    for level in dict.fromkeys([axis.levels[0], axis.levels[-1]] if axis.is_numeric else axis.levels):
        yield _draw_text(
            x - 5, axis.get_position(level) - 3, f"{level:.4g}" if axis.is_numeric else level, "end"
        )


def _draw_text(x: float, y: float, text: object, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(text))}</text>'


def _stack_panels(
    draw: Callable[[Sequence[Trial], str], Iterator[str]], searches: dict[str, list[Trial]], metric: str
) -> str:
    size = f'width="{WIDTH}" height="{PANEL_HEIGHT * len(searches)}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1d2733">',
        f'<rect {size} fill="white"/>',
    ]
    for index, (model, trials) in enumerate(searches.items()):
        title = _draw_text(
            20, 24, f"{model}: {len(_select_scored(trials))} of {len(trials)} trials scored", "start"
        )
        lines += [f'<g transform="translate(0 {index * PANEL_HEIGHT})"><g font-weight="bold">{title}</g>']
        lines += [*draw(trials, metric), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _select_scored(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial["score"] is not None and math.isfinite(trial["score"])]


def _create_axes(trials: Sequence[Trial]) -> dict[str, Axis]:
    names = dict.fromkeys(name for trial in trials for name in trial if name not in BOOKKEEPING_KEYS)
    return {name: Axis.from_values([trial[name] for trial in trials if name in trial]) for name in names}
