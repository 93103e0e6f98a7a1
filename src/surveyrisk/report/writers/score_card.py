"""Write score_card.html: a points model on one printable page."""

from pathlib import Path

import jinja2

from surveyrisk.inspection.score_card import ScoreCard
from surveyrisk.models.saved import SavedModel
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD

SCORE_CARD_FILE = "score_card.html"


def format_score_card(score_card: ScoreCard, model: SavedModel) -> str:
    """Return the page. It loads nothing, and the survey's text in it is escaped."""
    template = Path(__file__).with_name(SCORE_CARD_FILE).read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        card=model.card,
        items=score_card.items.to_dict("records"),
        risks=score_card.risks.to_dict("records"),
        min_row_count=SUPPRESSION_THRESHOLD,
    )
