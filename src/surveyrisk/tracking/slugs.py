"""Text as a part of a registered model's name."""

import re
import unicodedata

OPERATOR_WORDS = {"<=": "le", ">=": "ge", "!=": "ne", "==": "eq", "=": "eq", "<": "lt", ">": "gt"}
MAX_PART_LENGTH = 70


def make_slug(text: str) -> str:
    """Return `text` as letters of any script, digits, _ and -, with comparison operators spelled out."""
    spelled = re.sub("|".join(OPERATOR_WORDS), lambda match: f" {OPERATOR_WORDS[match[0]]} ", text)
    # Vowel signs, as in Bengali, are marks and not letters.
    kept = "".join(c if c in "_-" or unicodedata.category(c)[0] in "LMN" else " " for c in spelled)
    return "_".join(kept.split())[:MAX_PART_LENGTH] or "_"


def make_legacy_slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:100]
