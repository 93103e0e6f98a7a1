"""InputError, and functions that format the advice in its messages."""

import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """An error in the user's data or settings. The command line prints its message without a traceback."""


def find_closest(word: str, choices: Iterable[str]) -> str | None:
    """Return the entry of `choices` that `word` may be a misspelling of, or None."""
    return next(iter(get_close_matches(word, sorted(choices), n=1, cutoff=0.7)), None)


def suggest_alternative(word: str, choices: Iterable[str], max_count: int = 15) -> str:
    """Return a sentence that names the closest of `choices` to `word`, or lists them if none is close."""
    choices = sorted(choices)
    if closest := find_closest(word, choices):
        return f"Did you mean '{closest}'?"
    return f"Choose from: {', '.join(choices[:max_count])}{', ...' if len(choices) > max_count else '.'}"


def abbreviate_list(items: Sequence[str], max_count: int) -> str:
    """Return the first `max_count` of `items` for a message, with an ellipsis if there are more."""
    return ", ".join(items[:max_count]) + ", ..." * (len(items) > max_count)


def format_names(names: Sequence[str], max_count: int = 20) -> str:
    """Return the first `max_count` names, separated by commas, and the number of the others."""
    remainder = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + remainder


def format_argument(key: str, value: str | Sequence[str]) -> str:
    """Return `key=value` quoted for a shell. Both may come from a user's file, and must stay literal when pasted."""
    if not isinstance(value, str):
        value = f"[{','.join(map(_quote_list_item, value))}]"
    text = f"{key}={value}"
    return f'"{text}"' if "'" in text and not set(text) & set('"$`\\!') else shlex.quote(text)


def _quote_list_item(text: str) -> str:
    quote = "'" if '"' in text else '"'
    return f"{quote}{text}{quote}" if set(text) & set(",[]{}") or text.startswith(("'", '"')) else text
