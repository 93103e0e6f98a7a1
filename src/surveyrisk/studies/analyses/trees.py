"""The rules of a decision tree."""

from surveyrisk.errors import InputError
from surveyrisk.inspection.rules import tabulate_tree_rules
from surveyrisk.report.items import SectionParts
from surveyrisk.report.sections.rules import build_rules_section
from surveyrisk.studies.experiments import ExperimentContext


def list_rules(context: ExperimentContext, candidate: str) -> SectionParts:
    """Return the if-then rules of the candidate named `candidate`, fitted on all rows."""
    fit = context.fit_all_rows(context.get_assessment(candidate).candidate)
    if (rules := tabulate_tree_rules(context.sample, fit.pipeline)) is None:
        raise InputError(f"{candidate} is not a single tree, so it has no rules.")
    return [f"The rules of {candidate}.", *build_rules_section(context.sample, rules).parts]
