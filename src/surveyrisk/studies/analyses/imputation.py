"""The effect of imputation on a model, and the leakage that imputing by class causes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.binning import Lumper, format_number
from surveyrisk.preprocessing.imputation import MedianImputer, ModeImputer
from surveyrisk.preprocessing.step import is_category
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.charts import plot_bars
from surveyrisk.report.plots.distributions import plot_numeric_distribution
from surveyrisk.studies.experiments import ExperimentContext, describe_failures

CLASS_WISE_LABEL = "class-wise median (leaks)"
NOISE_COLUMN = "pure noise"
MAX_BIN_COUNT = 15


def compare_imputations(context: ExperimentContext, methods: list[str]) -> SectionParts:
    """Return the AUROC of each of `methods` with each of the experiment's models, cross-validated per period."""
    _list_incomplete_predictors(context.sample)  # Raises InputError if there is nothing to impute.
    models = [candidate for _, candidate in context.grid]
    rows, notes = [], []
    for period, sample in _split_by_period(context.sample).items():
        candidates = [
            model.with_changes(impute=method, label=f"{method} / {model.name}")
            for method in methods
            for model in models
        ]
        class_wise_candidates = [
            model.with_changes(impute="median", label=f"{CLASS_WISE_LABEL} / {model.name}")
            for model in models
        ]
        try:
            results = [
                context.compare_candidates(candidates, sample, replicates=0),
                context.compare_candidates(class_wise_candidates, impute_by_class(sample), replicates=0),
            ]
        except InputError as error:
            notes.append(f"Round {period} is skipped: {error}")
            continue
        aurocs = pd.concat([result.to_frame() for result in results]).set_index("model")["auroc"]
        notes += [f"Round {period}: {text}" for result in results for text in describe_failures(result)]
        rows += [
            {"round": period, "imputation": method}
            | {model.name.upper(): aurocs.get(f"{method} / {model.name}", np.nan) for model in models}
            for method in [*methods, CLASS_WISE_LABEL]
        ]
    caption = (
        "Held-out AUROC by imputation and classifier. Every method is scored on all rows: drop leaves out "
        "training rows only. The class-wise median reads the outcome of test rows, and is no result."
    )
    return [*([ReportItem("by_round", caption, pd.DataFrame(rows))] if rows else []), *notes]


def describe_missing_values(context: ExperimentContext, max_count: int = 4) -> SectionParts:
    """Return the median and mode fill values, and the distributions of the `max_count` most incomplete predictors."""
    sample = context.sample
    names = _list_incomplete_predictors(sample)
    rows = []
    for period, period_sample in _split_by_period(sample).items():
        X = period_sample.predictors[names]
        fills = {
            "median": MedianImputer().fit(X, period_sample).fill_values_,
            "mode": ModeImputer().fit(X, period_sample).fill_values_,
        }
        rows += [
            {"predictor": name, "round": period, "blank": X[name].isna().mean()}
            | {method: _format_fill_value(values.get(name)) for method, values in fills.items()}
            for name in names
        ]
    table = pd.DataFrame(rows).sort_values(
        "predictor", key=lambda column: column.map(names.index), kind="stable"
    )
    caption = "The share of blanks, and what median and mode would fill in from all rows of the round."
    return [
        ReportItem(
            "fills",
            caption,
            table.assign(predictor=table["predictor"].map(sample.get_label)),
            percent=["blank"],
        ),
        *(
            _build_distribution_item(sample, name)
            for name in names[:max_count]
            if sample.predictors[name].nunique() > 1
        ),
    ]


def demonstrate_class_wise_leakage(
    context: ExperimentContext, missing_proportion: float = 0.137
) -> SectionParts:
    """Return the spurious gain in AUROC from imputing a column of noise with the class-wise median.

    `missing_proportion` is the proportion of that column that is missing.
    """
    sample, rng = context.sample, np.random.default_rng(context.settings.seed)
    noise = np.where(rng.random(len(sample)) < missing_proportion, np.nan, rng.normal(size=len(sample)))
    noisy_sample = replace(sample, predictors=sample.predictors.assign(**{NOISE_COLUMN: noise}))
    # A selector could drop the noise column and hide the leakage.
    models = [candidate.with_changes(impute="median", select="none") for _, candidate in context.grid]
    variants = {"median": noisy_sample, CLASS_WISE_LABEL: impute_by_class(noisy_sample, [NOISE_COLUMN])}
    aurocs = {
        method: context.compare_candidates(models, variant, replicates=0)
        .to_frame()
        .set_index("model")["auroc"]
        for method, variant in variants.items()
    }
    table = pd.DataFrame(aurocs).assign(false_gain=aurocs[CLASS_WISE_LABEL] - aurocs["median"]).reset_index()
    return [
        f"A demonstration, not a result. A column of pure noise, {missing_proportion:.1%} of it blank, is "
        "added to a copy of the data. Filling each blank with the median of its row's own class writes the "
        "outcome into the column. No model made this way can be saved or registered.",
        ReportItem(
            "class_wise", "Demonstration of a leak: AUROC with a column of noise, filled in two ways.", table
        ),
    ]


def impute_by_class(sample: Sample, names: list[str] | None = None) -> Sample:
    """Return a copy of `sample` imputed with the median, or mode for a category, of the rows with the same outcome.

    This leaks the outcome into the columns `names` (default: all).
    """
    X = sample.predictors[names or slice(None)]
    class_masks = [sample.y == value for value in (0, 1)]
    filled = pd.concat(
        [MedianImputer().fit_transform(X[mask], sample.take(mask)) for mask in class_masks]
    ).sort_index()
    return replace(sample, predictors=sample.predictors.assign(**filled))


def _list_incomplete_predictors(sample: Sample) -> list[str]:
    """Return the predictors with missing values, the most incomplete first. Raise InputError if there is none."""
    counts = sample.predictors.isna().sum().sort_values(ascending=False, kind="stable")
    if not counts.any():
        raise InputError("no predictor has a missing value, so every imputation gives the same model.")
    return list(counts.index[counts > 0])


def _split_by_period(sample: Sample) -> dict[str, Sample]:
    if sample.period is None:
        return {"all": sample}
    periods = sample.period.remove_unused_categories().categories
    return {str(period): sample.take(np.asarray(sample.period == period)) for period in periods}


def _format_fill_value(fill: str | float | None) -> str | None:
    return format_number(round(fill, 4)) if isinstance(fill, float) else fill


def _build_distribution_item(sample: Sample, name: str) -> ReportItem:
    """Return the weighted distribution of the predictor `name` in each period, in at most about 15 bins."""
    column, label = sample.predictors[name], sample.get_label(name)
    if is_category(column):
        values = Lumper(share=0, most=MAX_BIN_COUNT).fit_transform(column.to_frame(), sample)[name]
    else:
        # Winsorised, so that no bin discloses one person's extreme value.
        values = column.clip(*column.quantile([0.01, 0.99], interpolation="nearest"))
        if values.nunique() > MAX_BIN_COUNT:
            width = (values.max() - values.min()) / MAX_BIN_COUNT
            # Integers need an integer bin width, or some bins would span more values than others.
            width = width if (values % 1).any() else np.ceil(width)
            values = (values // width + 0.5) * width
    period = ["all"] * len(sample) if sample.period is None else sample.period
    proportions = pd.crosstab(values, pd.Series(period), sample.weight, aggfunc="sum", normalize="columns")
    table = proportions.rename(columns=str).rename_axis(index="value", columns=None).reset_index()
    periods = list(table.columns[1:])

    plot = (
        partial(plot_bars, label="value", values=periods, xlabel="Share", percent=True)
        if is_category(column)
        else partial(plot_numeric_distribution, label=label)
    )
    caption = f"{label}: the weighted distribution of the answers given{', by round' * (len(periods) > 1)}."
    return ReportItem(f"distribution_{name}", caption, table, plot, periods)
