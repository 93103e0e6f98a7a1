"""The dependencies between a dataset's variables, which are known without reading any data."""

from collections.abc import Callable, Iterable, Mapping

from surveyrisk.config.table import Measurements, Variable
from surveyrisk.data.coding.expressions import list_names
from surveyrisk.data.coding.growth import GROWTH_COLUMNS, list_growth_inputs
from surveyrisk.data.readers.cells import Headers, normalize_name

RAW_COLUMN_SUFFIX = " (as read)"
"""The suffix that marks a variable's name inside its own formula, where it refers to the file's column."""


class Definitions:
    """The configured variables, and the columns and variables that each is made from."""

    def __init__(self, variables: Mapping[str, Variable], measurements: Measurements | None = None) -> None:
        self.variables, self.measurements = dict(variables), measurements
        self._headers = Headers(variables, "dataset.variables")

    def find_declared_name(self, name: str) -> str | None:
        """Return the configuration's spelling of `name`, or None if it is not a configured variable."""
        return name if name in self.variables else self._headers.find(name)

    def resolve_name(self, name: str) -> str:
        """Return the configuration's spelling of `name`, or else `name` itself."""
        return self.find_declared_name(name) or name

    def get_variable(self, name: str) -> Variable:
        """Return the configured variable `name`, or else one that reads the column `name`."""
        if declared_name := self.find_declared_name(name):
            return self.variables[declared_name]
        return Variable(source=[name.removesuffix(RAW_COLUMN_SUFFIX)])

    def list_sources(self, name: str) -> list[str]:
        """Return the columns that the variable `name` may be read from, in order of preference."""
        variable = self.get_variable(name)
        return variable.source or ([] if variable.formula or variable.cross else [name])

    def get_operands(self, name: str) -> dict[str, str]:
        """Return the variable that each name in the formula or cross of the variable `name` refers to."""
        variable = self.get_variable(name)
        return {
            operand: operand + RAW_COLUMN_SUFFIX
            if normalize_name(operand) == normalize_name(name)
            else operand
            for operand in variable.cross or list_names(variable.formula)
        }

    def list_dependencies(
        self, names: Iterable[str], list_inputs: Callable[[Measurements], list[str]] = list_growth_inputs
    ) -> set[str]:
        """Return `names` and, transitively, all that they may be read or computed from.

        `list_inputs` returns the columns that count as dependencies of GROWTH_COLUMNS.
        """
        visited, columns, pending = set(), set(), list(names)
        while pending:
            if (name := pending.pop()) not in visited:
                visited.add(name)
                columns.update(self.list_sources(name))
                pending += self.get_operands(name).values()
                if self.measurements and set(self.list_sources(name)) & set(GROWTH_COLUMNS):
                    pending += list_inputs(self.measurements)
        return visited | columns
