"""Resolve a dataset's settings against its files' columns, before any row is read."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import chain

from surveyrisk.config.table import Measurements, TableDataset, Variable
from surveyrisk.data.checks import has_id_name
from surveyrisk.data.coding.definitions import Definitions
from surveyrisk.data.coding.expressions import list_names
from surveyrisk.data.coding.growth import GROWTH_COLUMNS, list_measurement_columns
from surveyrisk.data.files import TableFile
from surveyrisk.data.readers.cells import NESTING_SEPARATOR, Headers, normalize_name
from surveyrisk.errors import InputError, format_argument, suggest_alternative

ROLES = ("weight", "cluster", "stratum", "area", "period")
OEDEMA_NAME = re.compile(r"(?<![a-z])(o?e|œ)d[eè]m[ae]s?(?![a-z])", re.IGNORECASE)


class Recipe:
    """A dataset's roles, outcomes, predictors and variable definitions."""

    def __init__(self, dataset: TableDataset, columns: Sequence[str]) -> None:
        """`columns` are those of the dataset's files and lookup tables."""
        self.dataset = dataset
        self.columns = list({normalize_name(name): name.strip() for name in reversed(columns)}.values())[::-1]
        self.id_columns = [name for name in self.columns if has_id_name(name)]
        self._defined_names = {
            normalize_name(name) for name in (*columns, *dataset.variables, *dataset.outcomes)
        }
        self._defined_names |= {normalize_name(name) for name in GROWTH_COLUMNS if dataset.anthropometry}
        self.role_columns = {role: names for role in ROLES if (names := dataset.list_role_columns(role))}
        self.roles = {role: NESTING_SEPARATOR.join(names) for role, names in self.role_columns.items()}
        self.outcome = Headers(dataset.outcomes).find(dataset.outcome) or dataset.outcome
        self.events = {name: outcome.event for name, outcome in dataset.outcomes.items()}
        if not self.is_defined(self.outcome) and re.search(r"[<>=]| in *[\[(]", self.outcome):
            self.events[self.outcome] = self.outcome
        if dataset.positive is not None and self.outcome in self.events:
            raise InputError(
                f"outcome '{self.outcome}' states its own event, so dataset.positive does not apply. "
                "Leave it out, or name a column in dataset.outcome."
            )
        formulas = {name: Variable(kind="number", formula=event) for name, event in self.events.items()}
        if duplicates := set(formulas) & set(dataset.variables):
            raise InputError(
                f"'{min(duplicates)}' is in both dataset.outcomes and dataset.variables. Rename one."
            )
        variables = dataset.variables | formulas
        if dataset.weight and not Headers(variables).find(dataset.weight):
            variables[dataset.weight] = Variable(kind="number")
        self.definitions = Definitions(self._add_role_variables(variables), self._add_oedema_column())

    def _add_role_variables(self, variables: dict[str, Variable]) -> dict[str, Variable]:
        """Return `variables` with crossed roles, the area mapping, and sex as a category."""
        dataset, declared = self.dataset, Headers(variables)
        variables = variables | {
            self.roles[role]: Variable(cross=names)
            for role, names in self.role_columns.items()
            if len(names) > 1
        }
        for name in self.role_columns.get("area", []) if dataset.area_mapping else []:
            variable = variables.get(name := declared.find(name) or name, Variable())
            variables[name] = variable.model_copy(update={"rename": variable.rename | dataset.area_mapping})
        if dataset.anthropometry and self.is_defined(sex := dataset.anthropometry.sex):
            variable = variables.get(
                sex := declared.find(sex) or Headers(self.columns).find(sex) or sex, Variable()
            )
            if not (variable.kind or variable.codes):
                rename = {"1": "boy", "2": "girl"} | variable.rename
                variables[sex] = variable.model_copy(update={"kind": "category", "rename": rename})
        return variables

    def _add_oedema_column(self) -> Measurements | None:
        """Return the dataset's measurements, with its oedema column if it has one that no key names."""
        measurements = self.dataset.anthropometry
        if measurements is None or measurements.oedema:
            return measurements
        names = [name for name in self.columns if OEDEMA_NAME.search(name) and not self.is_ignored(name)]
        if len(names) > 1:
            raise InputError(
                f"{' and '.join(names)} may each record oedema. Name one, as in "
                f"{format_argument('dataset.anthropometry.oedema', names[0])}."
            )
        return measurements.model_copy(update={"oedema": names[0]}) if names else measurements

    @property
    def uses_survey_strata(self) -> bool:
        return bool(
            self.dataset.survey_strata and self.dataset.survey_strata.variable == self.dataset.stratum
        )

    def describe_question(self) -> str:
        """Return the conditions that define the study population and the outcome, without their spacing."""
        outcome_settings = self.dataset.outcomes.get(self.outcome)
        conditions = [
            self.dataset.population,
            self.dataset.filter,
            outcome_settings and outcome_settings.among,
        ]
        formulas = [
            self.definitions.get_variable(name).formula
            for name in sorted(self.definitions.list_dependencies([self.outcome]))
        ]
        return ";".join("".join((text or "").split()) for text in [*conditions, *filter(None, formulas)])

    def is_ignored(self, name: str) -> bool:
        return _matches_any(name, self.dataset.ignore)

    def is_defined(self, name: str) -> bool:
        """Return whether `name` is a column, a variable, an outcome or a z-score that the recipe computes."""
        return normalize_name(name) in self._defined_names

    def check_names(self, files: Sequence[TableFile], keep: Sequence[str]) -> None:
        """Raise InputError if a file is of the wrong kind, or a name in the settings or in `keep` is undefined."""
        dataset = self.dataset
        for file in files:
            if marker_column := next(filter(file.headers.find, dataset.wrong_file_has), None):
                expected = dataset.expects or "the kind of file that the recipe is for"
                raise InputError(f"{file.name} has a column '{marker_column}', so it is not {expected}.")
        outcome = [] if self.outcome in self.events else [self.outcome]
        if outcome and self.events and not self.is_defined(self.outcome):
            raise InputError(
                f"there is no outcome '{self.outcome}'. {suggest_alternative(self.outcome, self.events, 40)}"
            )
        filter_names = list_names(dataset.filter)
        measurements = dataset.anthropometry or Measurements()
        roles = filter(
            None, [*chain(*self.role_columns.values()), measurements.position, measurements.oedema]
        )
        for name in (*outcome, *roles, *dataset.predictors, *dataset.allow, *keep, *filter_names):
            if not self.is_defined(name):
                raise InputError(
                    files[0].describe_absent_column(name)
                    + " Text in a filter needs quotes." * (name in filter_names[1:])
                )

    def describe_unused_variables(self) -> list[str]:
        """Return a note on each variable that describes no column, unless the recipe lists its predictors.

        Such a recipe serves many surveys, so it has unused variables by design.
        """
        columns = set(map(normalize_name, self.columns))
        return [
            f"dataset.variables describes '{name}', which is not in the data."
            for name, variable in self.dataset.variables.items()
            if not (self.dataset.predictors or _is_derived(variable) or normalize_name(name) in columns)
        ]

    def list_predictors(self) -> list[str]:
        """Return the candidate predictors, without those that leak an outcome.

        Raise InputError if `dataset.predictors` names one that does, or an entry of `dataset.ignore` matches nothing.
        """
        dataset, list_inputs = self.dataset, self.definitions.list_dependencies
        for name in dataset.ignore:
            if not self.is_defined(name) and not any(_matches_any(column, [name]) for column in self.columns):
                raise InputError(
                    f"dataset.ignore: there is no column '{name}'. {suggest_alternative(name, self.columns)}"
                )
        outcomes = [self.outcome] if dataset.predictors else [self.outcome, *self.events]
        outcome_inputs = {normalize_name(name) for name in list_inputs(outcomes, list_measurement_columns)}
        allowed = {normalize_name(name) for name in dataset.allow} - {normalize_name(self.outcome)}

        def leaks_outcome(name: str) -> bool:
            parts = (part for part in list_inputs([name]) if normalize_name(part) not in allowed)
            return normalize_name(name) not in allowed and any(
                normalize_name(part) in outcome_inputs or _matches_any(part, dataset.gives_away)
                for part in parts
            )

        names = [
            name
            for name in dataset.predictors or self._list_unassigned_columns()
            if not _matches_any(name, dataset.ignore)
        ]
        if dataset.predictors and (leak := next(filter(leaks_outcome, names), None)):
            raise InputError(
                f"predictor '{leak}' leaks the outcome '{self.outcome}'. Remove it from dataset.predictors, "
                f"or add {format_argument('dataset.allow', [*dataset.allow, leak])} "
                "if it is known before the outcome is."
            )
        return list({normalize_name(name): name for name in names if not leaks_outcome(name)}.values())

    def _list_unassigned_columns(self) -> list[str]:
        """Return the columns and derived variables that have no role and are no input of a derived variable."""
        definitions = self.definitions
        assigned = {normalize_name(name) for name in definitions.list_dependencies(self.roles.values())}
        assigned |= {normalize_name(name) for name in self.dataset.extras}
        if strata := self.dataset.survey_strata:
            assigned |= {
                normalize_name(name)
                for name in definitions.list_dependencies([strata.survey, strata.variable])
            }
        derived = [name for name, variable in self.dataset.variables.items() if _is_derived(variable)]
        for name in derived:
            assigned |= {normalize_name(source) for source in definitions.list_sources(name)} - {
                normalize_name(name)
            }
        names = (definitions.find_declared_name(name) or name for name in (*self.columns, *derived))
        return [name for name in names if name and normalize_name(name) not in assigned]

    def list_required_columns(self, extra_names: Iterable[str]) -> set[str]:
        """Return the columns to read for the outcomes, design, conditions, lookups and `extra_names`."""
        dataset = self.dataset
        conditions = [
            dataset.population,
            dataset.filter,
            *(outcome.among for outcome in dataset.outcomes.values()),
        ]
        names = [self.outcome, *self.events, *self.roles.values(), *dataset.extras, *extra_names]
        names += [name for condition in conditions for name in list_names(condition)]
        if (strata := dataset.survey_strata) and self.uses_survey_strata:
            names += [strata.survey, *(name for rule in strata.columns for name in rule.split(" x "))]
        names += [name for lookup in dataset.lookup for name in lookup.key]
        return self.definitions.list_dependencies(names)


def _is_derived(variable: Variable) -> bool:
    return bool(variable.source or variable.formula or variable.cross)


def _matches_any(name: str, patterns: Iterable[str]) -> bool:
    key = normalize_name(name)
    return any(
        key == normalize_name(pattern) or fnmatchcase(key, normalize_name(pattern)) for pattern in patterns
    )
