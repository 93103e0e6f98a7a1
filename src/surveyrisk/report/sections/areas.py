"""The section on where to act: ranked areas, their maps, and the agreement of predicted and observed."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.areas.boundaries import Boundaries
from surveyrisk.areas.estimates import AreaEstimates
from surveyrisk.data.sample import Sample
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.maps import ColourClasses, Outlines, plot_choropleth
from surveyrisk.report.text import join_items
from surveyrisk.stats.design import CAUTION_THRESHOLD, SUPPRESSION_THRESHOLD

MAX_PLOTTED_AREAS = 64
PROPORTION_COLUMNS = ("direct", "predicted", "smoothed", "difference", "p_worst", "risk", "observed")
SURVEY_TABLE_COLUMNS = [
    *("area", "rank", "rank_low", "rank_high"),
    *("smoothed", "low", "high", "p_worst"),
    *("n", "direct", "direct_low", "direct_high", "predicted"),
]


def describe_priority_areas(areas: AreaEstimates, sample: Sample) -> str:
    """Return sentences that name the three worst areas and, for a survey, say how certain that order is."""
    table = _prepare_table(areas, sample).dropna(subset="smoothed")
    if len(table) < 2:
        return "There are too few areas with an estimate to rank them."
    names = join_items(
        [f"{row.name} ({areas.format_estimate(row.smoothed)})" for row in table.head(3).itertuples()]
    )
    measure = areas.output_name if areas.is_census else "estimated prevalence"
    period = f" in {areas.period}" if areas.period else ""
    text = f"Where to act first: of {len(table):,} areas, the highest {measure}{period} is in {names}."
    if areas.is_census:
        return text
    if table["low"].max() < table["high"].min():
        text += " All the areas' intervals overlap, so this order is uncertain."
    worst = next(table.itertuples())
    probability = "over 99%" if worst.p_worst > 0.99 else f"{worst.p_worst:.0%}"
    return f"{text} The chance that {worst.name} is truly {_describe_worst_group(areas)} is {probability}."


def build_areas_section(areas: AreaEstimates, sample: Sample, boundaries: Boundaries | None) -> Section:
    """Return the section, with maps if there are `boundaries`."""
    table = _prepare_table(areas, sample)
    ranking = _build_ranking_plot(table, areas, sample)
    agreement = [] if areas.is_census or areas.gives_scores else build_agreement_plot(table)
    if boundaries:
        parts = [
            *build_maps(areas, sample, boundaries),
            *agreement,
            *build_mismatch_parts(boundaries),
            *ranking,
        ]
    else:
        hint = "For maps, give the areas' outlines with dataset.boundaries=FILE (GeoJSON or a shapefile)."
        parts = [*ranking, hint, *agreement]
    build_table = _build_census_table if areas.is_census else _build_survey_table
    return Section(
        "Areas", [" ".join(areas.notes), *parts, build_table(table.assign(area=table["name"]), areas)]
    )


def build_maps(areas: AreaEstimates, sample: Sample, boundaries: Boundaries) -> list[ReportItem]:
    """Return maps of smoothed, observed and predicted prevalence on one colour scale, and of the difference.

    A census has no smoothed map, and scores have no difference.
    """
    assert sample.area is not None
    table, outlines, categories = (
        _prepare_table(areas, sample),
        Outlines.from_boundaries(boundaries),
        sample.area.categories,
    )
    worst = table.dropna(subset="smoothed").head(min(5, len(table) // 2))
    worst_index = categories.get_indexer(worst["area"])

    def build_map(
        column: str, title: str, caption: str, classes: ColourClasses, is_main: bool = False
    ) -> ReportItem:
        def draw_map(figure: Figure, map_table: pd.DataFrame) -> None:
            values = map_table.set_index("area")[column].reindex(categories).to_numpy(float)
            plot_choropleth(
                figure, outlines, values, classes, title, not is_main, worst_index if is_main else ()
            )

        name = "map_observed" if column == "direct" else f"map_{column}"
        columns = [*areas.table.filter(["area", "name"]), column]
        return ReportItem(name, caption, table[columns], draw_map, PROPORTION_COLUMNS)

    notes = f"The event is: {sample.event}."
    if len(worst):
        notes += f" The highest are {join_items([f'{name} ({rank})' for rank, name in enumerate(worst['name'], 1)])}."
    if any(name == "Alaska" for name, *_ in outlines.insets):
        notes += " Alaska is drawn at a third of its size."
    if areas.is_census:
        classes = ColourClasses.create_sequential(table["predicted"].to_numpy(float))
        title = "Score, out of 100% (not a probability)" if areas.gives_scores else "Predicted risk"
        observed_classes = ColourClasses.create_binary() if _has_one_row_per_area(table) else classes
        maps = [
            build_map("predicted", title, f"Held-out {areas.output_name}. {notes}", classes, is_main=True),
            build_map("direct", "Observed", "Where the event was observed.", observed_classes),
        ]
    else:
        classes = ColourClasses.create_sequential(table[["smoothed", "direct", "predicted"]].to_numpy(float))
        direct_caption = (
            "The survey's direct estimate. "
            f"Grey areas have no sample, or fewer than {SUPPRESSION_THRESHOLD} people."
        )
        predicted_caption = f"The mean {areas.output_name} from models that did not see the area."
        maps = [
            build_map(
                "smoothed", "Smoothed prevalence", f"The estimate to act on. {notes}", classes, is_main=True
            ),
            build_map("direct", "Observed", direct_caption, classes),
            build_map("predicted", "Predicted", predicted_caption, classes),
        ]
    if areas.gives_scores:
        return maps
    caption = "Red areas do worse than the model expects, and blue areas better."
    difference_classes = ColourClasses.create_diverging(table["difference"].to_numpy(float))
    return [*maps, build_map("difference", "Observed − predicted, in points", caption, difference_classes)]


def build_agreement_plot(table: pd.DataFrame) -> list[ReportItem]:
    """Return a scatter plot of observed against predicted prevalence; none unless three areas have both."""
    complete = table[["area", "n", "predicted", "direct"]].dropna()
    if len(complete) < 3 or min(complete["predicted"].nunique(), complete["direct"].nunique()) < 2:
        return []
    correlation = complete["predicted"].corr(complete["direct"])
    fisher_z = np.arctanh(np.clip(correlation, -0.999999, 0.999999))
    low, high = np.tanh(fisher_z + np.array([-1.96, 1.96]) / np.sqrt(max(len(complete) - 3, 1e-9)))
    caption = (
        f"Observed against predicted prevalence in {len(complete):,} areas; larger dots have more people. The "
        f"correlation is {correlation:.2f} (95% confidence interval {low:.2f} to {high:.2f}). Sampling error in the "
        "observed values lowers it."
    )
    return [ReportItem("observed_and_predicted", caption, complete, _draw_agreement, PROPORTION_COLUMNS)]


def build_mismatch_parts(boundaries: Boundaries) -> list[str | ReportItem]:
    """Return a paragraph on how areas were matched and, if some names are unmatched, a table of them."""
    sentences = [
        f"Areas were matched with the boundary file by '{boundaries.key}'.",
        *describe_mismatches(boundaries),
    ]
    parts: list[str | ReportItem] = [" ".join(sentences)]
    records = [
        *(("the data", name) for name in boundaries.unmatched_areas),
        *(("the boundary file", name) for name in boundaries.unmatched_features),
    ]
    if records:
        table = pd.DataFrame(records, columns=["only_in", "area"])
        parts.append(ReportItem("unmatched_areas", "Names or codes that did not match.", table))
    return parts


def describe_mismatches(boundaries: Boundaries) -> list[str]:
    """Return a sentence for each kind of mismatch between the areas and the boundary file."""
    mismatches: dict[str, Sequence[str]] = {
        "Areas with no outline, and so on no map": boundaries.unmatched_areas,
        "Outlines with no area in the data": boundaries.unmatched_features,
        "Areas that match several outlines, all of which are shaded (check for namesakes)": boundaries.ambiguous_areas,
    }
    return [
        f"{kind} ({len(names):,}): {join_items(names, 5)}." for kind, names in mismatches.items() if names
    ]


def _prepare_table(areas: AreaEstimates, sample: Sample) -> pd.DataFrame:
    """Return the shareable table, with a `name` for each area."""
    table = areas.shareable_table
    names = table.get("name", table["area"]).fillna(table["area"]).astype(str)
    noun = sample.get_label(sample.roles.get("area", "area")).lower()
    return table.assign(
        # A bare number reads badly in a sentence, so 11 becomes 'district 11'.
        name=names.mask(names.str.isdigit(), f"{noun if noun.isalpha() else 'area'} " + names),
    )


def _draw_agreement(figure: Figure, table: pd.DataFrame) -> None:
    axes = charts.plot_scatter(
        figure, table, "predicted", "direct", xlabel="Predicted", ylabel="Observed", percent="xy", half=True
    )
    charts.draw_diagonal(axes)


def _build_ranking_plot(table: pd.DataFrame, areas: AreaEstimates, sample: Sample) -> list[ReportItem]:
    plotted, subject = table.dropna(subset="smoothed"), "Areas"
    if plotted.empty:
        return []
    if len(plotted) > MAX_PLOTTED_AREAS:
        subject = f"The first {MAX_PLOTTED_AREAS // 2} of {len(plotted):,} areas"
        plotted = plotted.head(MAX_PLOTTED_AREAS // 2)
    event = charts.shorten_label(sample.event, 60)
    if areas.is_census:
        caption, columns = f"{subject}, by held-out {areas.output_name}.", ["predicted"]
        xlabel = f"{areas.output_name.capitalize()} for the event: {event}"
        draw = partial(
            charts.plot_bars, label="name", values=columns, xlabel=xlabel, percent=not areas.gives_scores
        )
    else:
        caption = f"{subject}, by smoothed prevalence, with 95% intervals. Hollow marks are direct estimates."
        columns, xlabel = ["smoothed", "low", "high", "direct"], f"Prevalence of the event: {event}"
        draw = partial(
            charts.plot_intervals,
            label="name",
            value="smoothed",
            beside="direct",
            xlabel=xlabel,
            percent=True,
        )
    return [
        ReportItem("area_ranking", caption, plotted[["name", *columns]], draw, _list_percent_columns(areas))
    ]


def _build_census_table(table: pd.DataFrame, areas: AreaEstimates) -> ReportItem:
    observed = table["direct"].map({0: "no", 1: "yes"}) if _has_one_row_per_area(table) else table["direct"]
    columns = {areas.output_name: table["predicted"], "observed": observed, **_round_affected(table)}
    caption = f"Every area, from the highest {areas.output_name}."
    return ReportItem(
        "area_table", caption, table[["rank", "area"]].assign(**columns), percent=PROPORTION_COLUMNS
    )


def _build_survey_table(table: pd.DataFrame, areas: AreaEstimates) -> ReportItem:
    p_worst_label = "P(worst)" if areas.worst_count == 1 else f"P(worst\N{NO-BREAK SPACE}{areas.worst_count})"
    caption = (
        f"Every area, from the worst. {p_worst_label} is the probability of being {_describe_worst_group(areas)}. "
        f"A direct estimate on fewer than {SUPPRESSION_THRESHOLD} people is not shown, and one on fewer than "
        f"{CAUTION_THRESHOLD} is rough."
    )
    # Unlike in areas.csv, small samples get no flag, because the column n shows them.
    flags = pd.DataFrame(
        {
            "no sample": table["n"] == 0,
            "one cluster": table["clusters"] == 1,
            "no events": table["direct"] == 0,
            "only events": table["direct"] == 1,
        }
    )
    if flags["one cluster"].all():
        caption += " Each area has one cluster."
        flags = flags.drop(columns="one cluster")
    if affected := _round_affected(table):
        caption += " Affected is the expected number with the event."
    flag_texts = ["; ".join(flags.columns[applies]) for applies in flags.to_numpy(bool)]
    table = (
        table[SURVEY_TABLE_COLUMNS]
        .assign(**affected, flag=flag_texts)
        .rename(columns={"p_worst": p_worst_label})
    )
    return ReportItem("area_table", caption, table, percent=(*_list_percent_columns(areas), p_worst_label))


def _round_affected(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the `affected` column in whole people, by its name; empty if no area has a value."""
    return (
        {"affected": table["affected"].round()}
        if "affected" in table and table["affected"].notna().any()
        else {}
    )


def _list_percent_columns(areas: AreaEstimates) -> list[str]:
    return [name for name in PROPORTION_COLUMNS if not (areas.gives_scores and name == "predicted")]


def _has_one_row_per_area(table: pd.DataFrame) -> bool:
    """Return whether no area has several rows, so that each observed value is 0 or 1."""
    return bool(table["n"].max() <= 1)


def _describe_worst_group(areas: AreaEstimates) -> str:
    return "the worst" if areas.worst_count == 1 else f"among the worst {areas.worst_count}"
