"""The state that the steps of loading a survey share."""

import numpy as np
import pandas as pd

from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.coding.expressions import convert_to_condition, list_names
from surveyrisk.data.files import TableFile
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.survey.recipe import Recipe
from surveyrisk.errors import InputError

PERIOD_COLUMN = "round"
"""With several files, the column that names each row's file."""


class SurveyState:
    """A survey's rows as read, and what the steps so far have excluded, noted and labelled."""

    def __init__(
        self, recipe: Recipe, codebook: Codebook, files: dict[str, TableFile], predictor_names: list[str]
    ) -> None:
        self.recipe, self.codebook, self.files = recipe, codebook, files
        self.dataset, self.roles = recipe.dataset, recipe.roles
        self.predictor_names = predictor_names
        """The candidates. `build_predictors` drops those that have no values or leak the outcome."""
        self.row_mask = np.ones(len(codebook.file), bool)
        """The rows that are still in the study population."""
        self.flow = [("rows read", len(self.row_mask))]
        self.notes: list[Note] = []
        self.labels: dict[str, str] = {}

    @property
    def name(self) -> str:
        return self.dataset.name or "+".join(self.files)

    @property
    def is_pooled(self) -> bool:
        return len(self.files) > 1

    def add_notes(self, kind: NoteKind, *texts: str) -> None:
        self.notes += [Note(kind, text) for text in texts]

    def restrict_rows(self, step: str, row_mask: np.ndarray, record_unchanged: bool = False) -> None:
        """Exclude the rows outside `row_mask`, and record the remaining row count in `flow` under `step`.

        A step that excludes no row is recorded only with `record_unchanged`.
        """
        if record_unchanged or not row_mask[self.row_mask].all():
            self.row_mask = self.row_mask & row_mask
            if not self.row_mask.any():
                raise InputError(f"no rows are left ({step}) of the {self.flow[-1][1]:,} before that step.")
            self.flow.append((step, int(self.row_mask.sum())))

    def has_variable(self, name: str) -> bool:
        """Return whether the variable has values in at least one file."""
        return len(self.codebook.list_tables_without(name)) < len(self.files)

    def require_variable(self, name: str, in_every_file: bool = True) -> None:
        """Raise InputError unless the variable has values in every file or, without `in_every_file`, in one."""
        codebook = self.codebook
        if not codebook.list_tables_without(name) or (not in_every_file and self.has_variable(name)):
            return
        table = codebook.list_tables_without(name)[0]
        column = codebook.find_absent_column(name, table)
        sources = (table, *(lookup.table for lookup in codebook.lookups))
        if any(source.headers.find(column) for source in sources):
            raise InputError(
                f"column '{column}' is missing in every row of {table.name}, so it was not asked there."
            )
        if self.dataset.expects and self.recipe.definitions.find_declared_name(column):
            raise InputError(
                f"{table.name} has no column '{column}', which the recipe needs. Either the survey did not ask "
                f"it, or this is not {self.dataset.expects}."
            )
        raise InputError(
            list(self.files.values())[codebook.tables.index(table)].describe_absent_column(column)
        )

    def evaluate_condition(self, expression: str) -> np.ndarray:
        """Return a mask of the rows for which `expression` is true. Every file must have its variables."""
        for name in list_names(expression):
            self.require_variable(name)
        return convert_to_condition(self.codebook.evaluate(expression), expression) == 1

    def read_ids(self, name: str) -> pd.Categorical:
        """Return a cluster, stratum, area or period variable for every row read, and record its label."""
        column = self.codebook[name]
        assert column.text is not None
        if column.variable.label:
            self.labels.setdefault(self.codebook.get_source(name), column.variable.label)
        return column.text
