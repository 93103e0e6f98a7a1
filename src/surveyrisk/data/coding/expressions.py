"""The language of filters, outcomes and formulas. It is parsed and interpreted, never run as Python.

Conditions follow three-valued logic: 1, 0, or NaN if a missing value makes the result unknown.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.data.coding.encoding import Column
from surveyrisk.data.readers.cells import NO, YES, Notation, format_cell, normalize_value
from surveyrisk.errors import InputError, suggest_alternative

MAX_LENGTH = 2_000

_TOKEN = re.compile(
    r"""`[^`]+`|'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”|[=!<>]=|&&?|\|\|?|\d[\d.]*(?:e[-+]?\d+)?(?!\w)|[^\s`'"=!<>&|()\[\],+*/%-]+|\S"""
)
_ALIASES = {"=": "==", "&": "and", "&&": "and", "|": "or", "||": "or", "true": "1", "false": "0"}
_KEYWORDS = ("and", "or", "not", "in", "if", "else")
_OPERATORS: dict[type, Any] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Mod: np.mod},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_FUNCTIONS: dict[str, Any] = {"abs": np.abs, "log": np.log, "floor": np.floor}
_REDUCTIONS: dict[str, Any] = {"min": np.minimum, "max": np.maximum}
_CALLS = ("blank", "applies", *_FUNCTIONS, *_REDUCTIONS)


@cache
def _parse_expression(text: str) -> tuple[ast.expr, tuple[str, ...]]:
    """Return the syntax tree, in which `_0`, `_1`, ... are placeholders for columns, and those columns' names."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have {MAX_LENGTH:,} characters. Split it into variables.")
    tokens = _TOKEN.findall(text)
    names, source = list[str](), list[str]()
    for token, next_token in zip(tokens, [*tokens[1:], ""], strict=False):
        word = token.lower()
        if word in _ALIASES or word in _KEYWORDS or (word in _CALLS and next_token == "("):
            source.append(_ALIASES.get(word, word))
        elif re.fullmatch(r"0\d+", token):
            source.append(token.lstrip("0") or "0")
        elif len(token) > 1 and token[0] in "'\"‘“":
            source.append(repr(token[1:-1]))
        elif np.isnan(Notation().parse_number(token)) and re.match(r"\w|`.", token):
            source.append(f"_{len(names)}")
            names.append(token.strip("`"))
        else:
            source.append(token)
    try:
        tree = ast.parse(" ".join(source), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _create_syntax_error(text) from error
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if not isinstance(call.func, ast.Name) or call.func.id not in _CALLS:
            raise InputError(f"'{text}' calls an unknown function. The functions are {', '.join(_CALLS)}.")
    return tree, tuple(names)


def _create_syntax_error(text: str) -> InputError:
    return InputError(
        f"cannot read the expression: {text}\n"
        "Write it like: age >= 12 and region in ['North', 'East'] and `odd name` != 0"
    )


def quote_operand(name: str) -> str:
    """Return a column's name as it is written in an expression."""
    return name if name.isidentifier() else f"`{name}`"


def list_names(text: str | None) -> list[str]:
    """Return the distinct column names in the expression `text`, in order of appearance."""
    return list(dict.fromkeys(_parse_expression(text)[1])) if text else []


def list_constants(text: str, name: str) -> list[float]:
    """Return the absolute value of each number in the expression's comparisons of the column `name`."""
    tree, names = _parse_expression(text)
    comparisons = [list(ast.walk(node)) for node in ast.walk(tree) if isinstance(node, ast.Compare)]
    placeholders = {f"_{index}" for index, other in enumerate(names) if other == name}
    return [
        node.value
        for nodes in comparisons
        if any(isinstance(node, ast.Name) and node.id in placeholders for node in nodes)
        for node in nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
    ]


def evaluate_expression(text: str, get_column: Callable[[str], Column], row_count: int) -> np.ndarray:
    """Return the value of the expression `text` in each row, with NaN for values that are not finite."""
    try:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(
                _Interpreter(text, get_column).evaluate(_parse_expression(text)[0]), row_count
            )
    except (RecursionError, OverflowError) as error:
        raise _create_syntax_error(text) from error
    return np.where(np.isfinite(values), values, np.nan)


def convert_to_condition(values: np.ndarray, text: str) -> np.ndarray:
    """Return `values`, or raise InputError unless they are all 1, 0 or NaN. `text` is their expression."""
    if not np.all((values == 0) | (values == 1) | np.isnan(values)):
        raise InputError(f"'{text}' uses a number as a condition. Compare it with a value, as in: age >= 12.")
    return values


def _match_constant(column: Column, name: str, value: str | float) -> np.ndarray:
    """Return a mask of the rows whose label or code is `value`. Raise InputError for text that cannot occur."""
    variable, key = column.variable, normalize_value(format_cell(value))
    labels = {
        normalize_value(code): label
        for code, label in (variable.rename | variable.file_codes | variable.codes).items()
    }
    if column.text is None:
        codes = {normalize_value(label): code for code, label in labels.items()}
        number = Notation().parse_number(codes.get(key, key)) if isinstance(value, str) else value
        if np.isnan(number) and key in (*YES, *NO) and set(column.number[~column.is_missing]) <= {0, 1}:
            number = key in YES
        if np.isnan(number):
            raise InputError(f"column '{name}' holds numbers, so it is never '{value}'.")
        return column.number == number
    if column.uncoded and variable.codes:
        raise _create_uncoded_error(column, name)
    levels = [normalize_value(level) for level in column.text.categories]
    if isinstance(value, str) or (column.uncoded and key in levels):
        level_by_key = {
            normalize_value(level): level for level in (*variable.levels, *column.text.categories)
        }
        if key not in level_by_key and key not in labels:
            raise InputError(
                f"column '{name}' is never '{value}'. {suggest_alternative(str(value), level_by_key.values())}"
            )
        key = key if key in levels else normalize_value(labels.get(key, key))
        return column.text.codes == (levels.index(key) if key in levels else -2)
    if column.uncoded:
        raise _create_uncoded_error(column, name)
    return column.number == value


def _create_uncoded_error(column: Column, name: str) -> InputError:
    if codes := column.variable.codes:
        return InputError(
            f"column '{name}' has the unknown text {column.uncoded}. Known: {'; '.join(codes.values())}.\n"
            f"Correct it, or add it to dataset.variables.{name}.codes or .missing."
        )
    return InputError(f"column '{name}' has text such as {column.uncoded}. Compare it with text in quotes.")


class _Interpreter:
    def __init__(self, text: str, get_column: Callable[[str], Column]) -> None:
        self.text, self.get_column, self.names = text, get_column, _parse_expression(text)[1]

    def evaluate(self, node: ast.expr) -> Any:
        """Return the value of `node`: a scalar, or an array with a value for each row."""
        match node:
            case ast.Constant(int() | float() as value):
                return np.float64(value)
            case ast.Name():
                name, column = self._resolve_operand(node)
                if column.uncoded:
                    raise _create_uncoded_error(column, name)
                return column.number
            case ast.UnaryOp(ast.USub(), operand):
                return -self.evaluate(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self._evaluate_condition(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.evaluate(left), self.evaluate(right))
            case ast.BoolOp(op, operands):
                return _combine_conditions(
                    [self._evaluate_condition(operand) for operand in operands], isinstance(op, ast.Or)
                )
            case ast.Compare(left, ops, rights):
                return _combine_conditions(
                    list(map(self._evaluate_comparison, [left, *rights], ops, rights, strict=False)),
                    is_or=False,
                )
            case ast.IfExp(test, body, alternative):
                condition = self._evaluate_condition(test)
                return np.select(
                    [condition == 1, condition == 0],
                    [self.evaluate(body), self.evaluate(alternative)],
                    np.nan,
                )
            case ast.Call(ast.Name("blank"), [argument], []):
                return self._resolve_operand(argument)[1].is_missing.astype(float)
            case ast.Call(ast.Name("applies"), [ast.Name() as argument], []):
                return np.asarray(self._resolve_operand(argument)[1].applies, float)
            case ast.Call(ast.Name(function), [argument], []) if function in _FUNCTIONS:
                return _FUNCTIONS[function](self.evaluate(argument))
            case ast.Call(ast.Name(function), [_, _, *_] as arguments, []) if function in _REDUCTIONS:
                return reduce(_REDUCTIONS[function], map(self.evaluate, arguments))
        raise _create_syntax_error(self.text)

    def _evaluate_condition(self, node: ast.expr) -> Any:
        return convert_to_condition(self.evaluate(node), self.text)

    def _resolve_operand(self, node: ast.expr) -> tuple[str, Column]:
        """Return a name for error messages, and the column that `node` names or computes."""
        if isinstance(node, ast.Name):
            name = self.names[int(node.id[1:])]
            return name, self.get_column(name)
        return self.text, Column(np.asarray(self.evaluate(node)))

    def _evaluate_comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        if type(op) in _OPERATORS:
            is_date = any(isinstance(getattr(side, "value", None), str) for side in (left, right))
            first, second = map(self._evaluate_date if is_date else self.evaluate, (left, right))
            return np.where(np.isnan(first + second), np.nan, _OPERATORS[type(op)](first, second))
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple) and right.elts:
            is_equal = _combine_conditions(
                [self._evaluate_equality(left, option) for option in right.elts], is_or=True
            )
        elif isinstance(op, ast.Eq | ast.NotEq):
            is_equal = self._evaluate_equality(
                *((right, left) if isinstance(left, ast.Constant) else (left, right))
            )
        else:
            raise _create_syntax_error(self.text)
        return 1 - is_equal if isinstance(op, ast.NotIn | ast.NotEq) else is_equal

    def _evaluate_date(self, node: ast.expr) -> Any:
        """Return the days since 1970 of a date in quotes, or of a column of dates."""
        values = [node.value] if isinstance(node, ast.Constant) else self._resolve_operand(node)[1].values
        texts = pd.Series(values, dtype=object)
        dates = pd.to_datetime(texts.astype("str").str[:10], format="%Y-%m-%d", errors="coerce")
        if len(invalid_texts := texts[dates.isna() & texts.notna()]):
            raise InputError(
                f"in {self.text}, '{format_cell(invalid_texts.iloc[0])}' is no date such as 2020-12-31. "
                "Only numbers and dates have an order; a column's name takes no quotes, and text takes == or in."
            )
        return (dates - pd.Timestamp(0)).dt.days.to_numpy(float)

    def _evaluate_equality(self, left: ast.expr, right: ast.expr) -> Any:
        name, column = self._resolve_operand(left)
        if isinstance(right, ast.Constant) and isinstance(right.value, str | int | float):
            return np.where(column.is_missing, np.nan, _match_constant(column, name, right.value))
        other = self._resolve_operand(right)[1]
        if column.text is not None and other.text is not None:
            first, second = (
                np.asarray(text.map(normalize_value, na_action="ignore"))
                for text in (column.text, other.text)
            )
        else:
            first, second = self.evaluate(left), self.evaluate(right)
        return np.where(column.is_missing | other.is_missing, np.nan, first == second)


def _combine_conditions(conditions: list[Any], is_or: bool) -> Any:
    """Return the three-valued `or` (or `and`) of `conditions`: one true (or false) operand overrides any NaN."""
    stacked = np.array(np.broadcast_arrays(*conditions))
    default = np.where(np.isnan(stacked).any(axis=0), np.nan, not is_or)
    return np.where((stacked == is_or).any(axis=0), float(is_or), default)
