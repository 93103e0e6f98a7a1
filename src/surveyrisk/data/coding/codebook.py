"""A dataset's variables by name, whether read from its files, joined from a lookup or computed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.config.table import ReadOptions, Variable, VariableSchema
from surveyrisk.data.coding.definitions import Definitions
from surveyrisk.data.coding.encoding import NOT_APPLICABLE, Column, encode_column
from surveyrisk.data.coding.expressions import evaluate_expression
from surveyrisk.data.coding.growth import (
    GROWTH_COLUMNS,
    compute_growth_columns,
    list_growth_inputs,
    list_required_inputs,
)
from surveyrisk.data.coding.inference import infer_schema
from surveyrisk.data.coding.lookup import LookupTable
from surveyrisk.data.readers.cells import (
    NESTING_SEPARATOR,
    Notation,
    format_cell,
    has_values,
    normalize_name,
    normalize_value,
)
from surveyrisk.data.readers.table import Cells, Table
from surveyrisk.errors import InputError

MIN_ENCODED_COUNT = 5
"""From this many value labels, alphabetical order suggests that they were generated from free text."""


class Codebook:
    """Encodes each variable on first access, over the concatenated rows of `tables`.

    `categories` names the variables that are categories even if their cells are numbers. If `training`, a column
    that is empty throughout a file counts as absent from it; in prediction its values are merely missing.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        definitions: Definitions,
        lookups: Sequence[LookupTable] = (),
        categories: Collection[str] = (),
        training: bool = True,
    ) -> None:
        self.tables, self.definitions, self.lookups, self.training = tables, definitions, lookups, training
        self.file = np.repeat(np.arange(len(tables)), [len(table.rows) for table in tables])
        """Each row's index in `tables`."""
        self.columns: dict[str, Column] = {}
        self.inputs: dict[str, set[str]] = {}
        """The columns and variables that each name was actually taken from."""
        self.matches: dict[LookupTable, np.ndarray] = {}
        """For each lookup that was joined, each row's index in it, or -1."""
        self._category_names = {normalize_name(name) for name in categories}
        self._cells_by_name: dict[str, list[Cells | None]] = {}
        self._pending: list[str | LookupTable] = []
        """The variables and lookups that are being resolved, to detect cycles."""

    def __getitem__(self, name: str) -> Column:
        name = self.definitions.resolve_name(name)
        if name not in self.columns:
            cells_by_file, variable = self._resolve_cells(name), self.definitions.get_variable(name)
            if not isinstance(variable, VariableSchema):
                present = [cells for cells in cells_by_file if cells]
                variable = infer_schema(
                    variable, present, normalize_name(name) in self._category_names, self.training
                )
            self.columns[name] = encode_column(variable, self._replace_absent_with_row_counts(cells_by_file))
        return self.columns[name]

    def list_tables_without(self, name: str) -> list[Table]:
        """Return the tables from which the variable `name` is absent."""
        cells_by_file = self._resolve_cells(self.definitions.resolve_name(name))
        return [table for table, cells in zip(self.tables, cells_by_file, strict=True) if cells is None]

    def find_absent_column(self, name: str, table: Table) -> str:
        """Return the column whose absence from `table` leaves the variable `name` without values."""
        dependencies = list(self.definitions.get_operands(name).values())
        if name in GROWTH_COLUMNS and self.definitions.measurements:
            dependencies = list_required_inputs(self.definitions.measurements)
        dependencies += [
            key for lookup in self.lookups if lookup.table.headers.find(name) for key in lookup.key
        ]
        for dependency in dependencies:
            if dependency != name and table in self.list_tables_without(dependency):
                return self.find_absent_column(dependency, table)
        sources = self.definitions.list_sources(name)
        return next((source for source in sources if table.headers.find(source)), sources[0])

    def read_labels(self, name: str) -> pd.Categorical:
        """Return the variable `name` as a category, whatever its kind, without caching that schema."""
        name = self.definitions.resolve_name(name)
        cells_by_file = self._resolve_cells(name)
        variable = infer_schema(
            self.definitions.get_variable(name), list(filter(None, cells_by_file)), force_category=True
        )
        labels = encode_column(variable, self._replace_absent_with_row_counts(cells_by_file)).text
        assert labels is not None
        return labels

    def _replace_absent_with_row_counts(self, cells_by_file: Sequence[Cells | None]) -> list[Cells | int]:
        return [cells or len(table.rows) for cells, table in zip(cells_by_file, self.tables, strict=True)]

    def get_source(self, name: str) -> str:
        """Return the file's own name for a variable that is one of several columns."""
        inputs = self.inputs.get(self.definitions.resolve_name(name), set())
        return (
            next(iter(inputs))
            if len(inputs) == 1 and inputs <= set(self.definitions.list_sources(name))
            else name
        )

    def list_codebook_labels(self, name: str) -> set[str]:
        """Return the variable's levels that come from a recipe, value labels or a saved model, not from cells."""
        variable, configured = self[name].variable, self.definitions.get_variable(name)
        mappings = [
            cells.codes for cells in self._resolve_cells(self.definitions.resolve_name(name)) if cells
        ]
        # Stata's `encode` turns any text, names included, into value labels in alphabetical order.
        generated_labels = {
            label
            for labels in (list(mapping.values()) for mapping in mappings)
            if len(labels) >= MIN_ENCODED_COUNT and labels == sorted(labels)
            for label in labels
        }
        file_labels = {
            label for mapping in (*mappings, variable.file_codes) for label in mapping.values()
        } - generated_labels
        labels = set(
            map(normalize_value, [*file_labels, *variable.codes.values(), *variable.rename.values()])
        )
        saved_levels = configured.levels if isinstance(configured, VariableSchema) else []
        if configured.public:
            saved_levels = variable.levels
        return {
            NOT_APPLICABLE,
            *saved_levels,
            *(level for level in variable.levels if normalize_value(level) in labels),
        }

    def update_variable(self, name: str, **changes: Any) -> None:
        """Apply `changes` to the schema of the variable `name`, and invalidate what was computed from it."""
        name = self.definitions.resolve_name(name)
        self.definitions.variables[name] = self[name].variable.model_copy(update=changes)
        del self.columns[name]
        for computed_name in list(self._cells_by_name):
            if computed_name != name and self.definitions.get_operands(computed_name):
                del self._cells_by_name[computed_name]
                self.columns.pop(computed_name, None)

    def evaluate(self, expression: str) -> np.ndarray:
        """Return the value of `expression` in each row."""
        return evaluate_expression(expression, self.__getitem__, len(self.file))

    def locate_row(self, row_index: int) -> str:
        """Return a row's location for a message, such as 'row 3 of survey.csv'."""
        file_index = self.file[row_index]
        return self.tables[file_index].locate_row(row_index - int(np.searchsorted(self.file, file_index)))

    def join(self, lookup: LookupTable) -> np.ndarray:
        """Return each row's index in `lookup`, or -1 if its key has no match."""
        if lookup not in self.matches:
            self._pending.append(lookup)
            self.matches[lookup] = lookup.match_rows([self[name] for name in lookup.key])
            self._pending.pop()
        return self.matches[lookup]

    def _resolve_cells(self, name: str) -> list[Cells | None]:
        """Return the cells of the variable `name` in each file, or None where it is absent."""
        if name not in self._cells_by_name:
            if name in self._pending:
                raise InputError(
                    f"variable '{name}' has a circular definition. Give one of its steps a different name."
                )
            self._pending.append(name)
            self.inputs[name] = set()
            cells_by_file = [self._read_variable(name, file_index) for file_index in range(len(self.tables))]
            if (variable := self.definitions.get_variable(name)).formula or variable.cross:
                self._fill_from_definition(name, cells_by_file)
            self._cells_by_name[name] = cells_by_file
            self._pending.pop()
        return self._cells_by_name[name]

    def _read_variable(self, name: str, file_index: int) -> Cells | None:
        """Return the cells of the first source of the variable `name` that has values in one file."""
        sources, empty_cells = self.definitions.list_sources(name), None
        has_one_source = len(sources) == 1 and not self.definitions.get_variable(name).formula
        for source in sources:
            cells, inputs = self._read_source(source, file_index)
            if cells and ((has_one_source and not self.training) or has_values(cells.values)):
                self.inputs[name].update(inputs)
                return cells
            empty_cells = empty_cells or cells
        return None if self.training else empty_cells

    def _read_source(self, source: str, file_index: int) -> tuple[Cells | None, list[str]]:
        """Return one file's cells of the column `source`, or None, and the names that they were taken from."""
        table, measurements = self.tables[file_index], self.definitions.measurements
        if measurements and source in GROWTH_COLUMNS:
            if self._has_variables(list_required_inputs(measurements), table):
                inputs = [
                    name for name in list_growth_inputs(measurements) if self._has_variables([name], table)
                ]
                return self._wrap_computed_values(source, self.growth[source], file_index), inputs
        elif cells := table.get_cells(source):
            return cells, [source]
        for lookup in self.lookups:
            if (
                lookup not in self._pending
                and lookup.table.headers.find(source)
                and self._has_variables(lookup.key, table)
            ):
                return lookup.take_cells(source, self.join(lookup)[self.file == file_index]), [source]
        return None, []

    def _fill_from_definition(self, name: str, cells_by_file: list[Cells | None]) -> None:
        """Replace the absent or empty entries of `cells_by_file` with the values of the variable's formula or cross."""
        operands, values = self.definitions.get_operands(name), None
        for file_index, table in enumerate(self.tables):
            cells = cells_by_file[file_index]
            if (cells is None or not has_values(cells.values)) and self._has_variables(
                operands.values(), table
            ):
                if values is None:
                    values = self._evaluate_definition(self.definitions.get_variable(name), operands)
                cells_by_file[file_index] = self._wrap_computed_values(name, values, file_index)
                self.inputs[name].update(operands.values())

    def _evaluate_definition(self, variable: Variable, operands: dict[str, str]) -> pd.Series:
        if variable.formula:
            return pd.Series(
                evaluate_expression(variable.formula, lambda operand: self[operands[operand]], len(self.file))
            )
        first, *others = (
            pd.Series(self[name].values).map(format_cell, na_action="ignore").astype("str")
            for name in operands.values()
        )
        return first.str.cat(others, sep=NESTING_SEPARATOR) if others else first

    def _has_variables(self, names: Iterable[str], table: Table) -> bool:
        return all(table not in self.list_tables_without(name) for name in names)

    def _wrap_computed_values(self, name: str, values: pd.Series, file_index: int) -> Cells:
        # The file's missing values and separators do not apply to computed values.
        table = replace(self.tables[file_index], reading=ReadOptions.model_construct(), notation=Notation())
        return Cells(values[self.file == file_index], name, table)

    @cached_property
    def growth(self) -> pd.DataFrame:
        """The result of `compute_growth_columns` for every row."""
        assert self.definitions.measurements
        return compute_growth_columns(self.definitions.measurements, self.__getitem__, self.file)
