"""What `compare` says about its winner: a paragraph, a printed table and the report's first section."""

from surveyrisk.evaluation.leaderboard import Leaderboard
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.report.items import Section
from surveyrisk.report.summary import align_columns
from surveyrisk.report.text import join_items, lowercase_label
from surveyrisk.studies.analyses.leaderboard import DEFAULT_METRICS, tabulate_differences, tabulate_metrics
from surveyrisk.studies.experiments import ExperimentContext, describe_failures

MAX_NAMED_RIVALS = 3


def describe_winner(leaderboard: Leaderboard) -> list[str]:
    """Return a paragraph on the winner and its margin, then one per reason for which candidates failed."""
    comparison, winner, metric = leaderboard.comparison, leaderboard.winner, leaderboard.metric
    label, value = lowercase_label(METRIC_LABELS[metric]), winner.scores[metric].to_text()
    if (count := len(comparison.assessments)) == 1:
        return [
            f"{winner.name} is the only candidate. Its {label} is {value}.",
            *describe_failures(comparison),
        ]
    if leaderboard.is_ranked_by_scorecard:
        finding = f"has the best scorecard, and {label} {value}."
    else:
        corrected = comparison.correct_selection_bias(metric).to_text()
        finding = f"has the best {label}: {value}. "
        finding += f"Corrected for its having been picked as the best, that is {corrected}."
    rivals = comparison.tabulate_differences(winner, metric).groupby("verdict")["model"].agg(list)
    if "better" in rivals:
        margin = f"clearly worse than {join_items(rivals['better'], MAX_NAMED_RIVALS)}"
    elif "not clearly different" in rivals:
        margin = f"not clearly better than {join_items(rivals['not clearly different'], MAX_NAMED_RIVALS)}"
    else:
        margin = "clearly better than every other"
    paragraph = f"Of {count} candidates, {winner.name} {finding} On {label} it is {margin}."
    return [paragraph, *describe_failures(comparison)]


def format_leaderboard(leaderboard: Leaderboard) -> list[str]:
    """Return the main columns of the leaderboard as aligned lines."""
    columns = dict.fromkeys(["model", *DEFAULT_METRICS, leaderboard.metric, "hmm", "verdict"])
    return align_columns(leaderboard.table.filter(columns).round(4).astype(object).fillna("-"))


def build_leaderboard_section(leaderboard: Leaderboard, main: ExperimentContext) -> Section:
    """Return the section on the `main` experiment. Outside a study, it also holds that experiment's analyses."""
    metric = leaderboard.metric
    parts = [
        *tabulate_metrics(main, list(dict.fromkeys([metric, *DEFAULT_METRICS])), order=metric),
        *tabulate_differences(main, metric, leaderboard.winner.name),
    ]
    return Section("Leaderboard", parts if main.settings.study else [*parts, *main.build_section().parts])
