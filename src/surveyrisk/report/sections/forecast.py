"""The section on the next period's ranking of areas."""

from functools import partial

from surveyrisk.areas.forecast import Forecast
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts

MAX_NAMED_AREAS, MAX_PLOTTED_AREAS = 5, 25


def describe_forecast(forecast: Forecast) -> str:
    """Return a sentence that names the highest-ranked areas."""
    names = forecast.ranking[_get_label_column(forecast)].head(MAX_NAMED_AREAS)
    return (
        f"Forecast for the next period ({forecast.period}), the list to plan by: the highest "
        f"{forecast.value_column}s are in {'; '.join(names)}. forecast.csv ranks all {len(forecast.ranking):,} areas."
    )


def build_forecast_section(forecast: Forecast, event: str) -> Section:
    value, is_risk = forecast.value_column, forecast.value_column == "risk"
    method = (
        f"The {value} is that of {event}, from the final model, fitted on every period so far. Nobody knows these "
        "outcomes yet, so the results on earlier periods are the only guide to the ranking."
    )
    if not is_risk:
        method += " Training was weighted and not recalibrated, so a score is no probability."
    draw = partial(
        charts.plot_bars,
        label=_get_label_column(forecast),
        values=[value],
        xlabel=f"Forecast {value}",
        percent=is_risk,
    )
    caption = f"The areas ranked highest for the next period ({forecast.period})."
    item = ReportItem("forecast", caption, forecast.ranking.head(MAX_PLOTTED_AREAS), draw)
    return Section("Forecast", [describe_forecast(forecast), method, *forecast.notes, item])


def _get_label_column(forecast: Forecast) -> str:
    return "name" if "name" in forecast.ranking else "area"
