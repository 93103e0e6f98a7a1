"""The section that prints a points model."""

from surveyrisk.inspection.score_card import ScoreCard
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD

NO_CARD_TEXT = (
    "This points model has no printable card, because paper cannot reproduce it. For a card, train model=points "
    "without impute=mice, features= or balance.recalibrate=false."
)


def build_points_section(card: ScoreCard | None) -> Section:
    """Return the items and the risk of each score, or without a `card` the reason why there is none."""
    if card is None:
        return Section("Points", [NO_CARD_TEXT])
    text = (
        "Add the points of every item that applies, and look up the total. The reported performance comes from rows "
        "that had no part in choosing the items that scored them. An item is associated with the event, and need "
        "not cause it. score_card.html has both tables on one page for printing."
    )
    risks_caption = (
        "The risk for each total, and the weighted prevalence among the rows with that total, which is left out for "
        f"fewer than {SUPPRESSION_THRESHOLD} rows. The model was fitted to them, and new ones will agree less."
    )
    risks = card.risks.drop(columns="flagged")
    return Section(
        "Points",
        [
            text,
            ReportItem("points", "The items and their points.", card.items.drop(columns="predictor")),
            ReportItem("score_risks", risks_caption, risks, percent=["risk", "observed", "low", "high"]),
        ],
    )
