"""The section that prints a decision tree as rules for use on paper."""

from surveyrisk.data.sample import Sample
from surveyrisk.inspection.rules import TreeRules
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD


def build_rules_section(sample: Sample, rules: TreeRules) -> Section:
    """Return the table of rules, after a paragraph on how to read it."""
    text = (
        f"{'A pruned' if rules.is_pruned else 'An unpruned'} {rules.criterion} tree, fitted on all rows. It is "
        "CART, with two-way splits, standing in for J48 (C4.5). Find the one rule whose conditions all hold. The "
        "prevalence is that of the rows on which the tree was grown, so the highest and lowest will be less extreme "
        "among new people."
    )
    if rules.uses_derived_columns:
        text += (
            " The rules read the columns as the earlier steps fill or make them, which needs the saved model."
        )
    caption = (
        f"If-then rules for the event ({sample.event}), with its weighted prevalence and the number of rows "
        f"under each. Both estimates are left out for a rule with fewer than {SUPPRESSION_THRESHOLD} rows."
    )
    item = ReportItem("rules", caption, rules.table, percent=["then_the_tree_gives", "prevalence"])
    return Section("Rules", [text, item])
