"""The outputs that only a points model has."""

from pathlib import Path

from surveyrisk.data.sample import Sample
from surveyrisk.inspection.score_card import create_score_card, is_points_model
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.items import Section
from surveyrisk.report.sections.points import build_points_section
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.report.writers.score_card import SCORE_CARD_FILE, format_score_card


def write_points_outputs(model: SavedModel | None, sample: Sample, directory: Path) -> list[Section]:
    """Write the tables and the printable card of a points `model`, and return its section of the report."""
    if not (model and is_points_model(model)):
        return []
    if score_card := create_score_card(model, sample):
        write_csv(score_card.items, directory / "points.csv")
        write_csv(score_card.risks, directory / "score_risks.csv")
        (directory / SCORE_CARD_FILE).write_text(format_score_card(score_card, model), encoding="utf-8")
    return [build_points_section(score_card)]
