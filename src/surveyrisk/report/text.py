"""Formatting of lists, labels and proportions for use in sentences."""

from collections.abc import Sequence

from surveyrisk.evaluation.scores import Estimate

COMPARISON_VERBS = {
    "better": "beats",
    "worse": "is worse than",
    "not clearly different": "does not clearly beat",
}
"""For each verdict of a paired comparison."""


def join_items(items: Sequence[str], max_count: int = 12) -> str:
    """Return 'a, b and c', or the first `max_count` items and a count, as in 'a, b and 7 more'."""
    shown = (
        [*items[:max_count], f"{len(items) - max_count:,} more"]
        if len(items) > max_count + 1
        else list(items)
    )
    separator = "; " if any(", " in item for item in shown) else ", "
    return " and ".join(filter(None, [separator.join(shown[:-1]), *shown[-1:]]))


def lowercase_label(label: str) -> str:
    """Return a metric's label for use mid-sentence: 'log loss', but 'AUROC', 'F2' and 'Brier score'."""
    return label.lower() if label[1:].islower() and not label.startswith("Brier") else label


def format_proportion(estimate: Estimate) -> str:
    """Return '12.3% (10.1 to 14.5)', without the confidence interval if it is undefined."""
    value, low, high = estimate
    return f"{value:.1%}" + (f" ({100 * low:.1f} to {100 * high:.1f})" if low <= high else "")
