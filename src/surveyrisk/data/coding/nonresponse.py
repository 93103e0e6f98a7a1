"""Recognition of texts and labelled codes that mean that a question was not answered."""

import re

from surveyrisk.data.readers.cells import normalize_value

_NONRESPONSE_LABEL = re.compile(
    r"missing|do(n'?t| not) know|dk|refused|no (response|answer)|unknown|inconsistent|flagged|not (stated|applic)"
)
_NONRESPONSE_CELL = re.compile(
    r"missing|unknown|dk|(do ?n[o']?t|does ?n[o']?t) (know|remember)|refus(ed|al|es?)( to answer)?|declined"
    r"|no (response|answer)|not (stated|known|recorded|measured|available)|prefer not to (say|answer)"
)
"""What a form stores in a numeric question that was not answered."""
_NONRESPONSE_CODE = re.compile(r"-\d+|9+\d|7{2,}|8{2,}")


def is_nonresponse(text: str) -> bool:
    """Return whether a cell among numbers means that there is no answer, as `dont_know` and `refused` do."""
    return bool(_NONRESPONSE_CELL.fullmatch(normalize_value(text).replace("_", " ")))


def is_nonresponse_code(code: str, label: str) -> bool:
    """Return whether a labelled code is not a quantity: true of 98 "don't know", but not of 0 "none" or 95 "95+"."""
    if _NONRESPONSE_LABEL.match(normalize_value(label)):
        return True
    return bool(_NONRESPONSE_CODE.fullmatch(code)) and not re.search(r"\d", label)
