"""Reads numbers as people type them, with or without thousands separators."""

import math
import re

_GROUPED = re.compile(
    r"[-+]?[1-9][0-9]{0,2}([, \xa0\u202f])[0-9]{3}(\1[0-9]{3}){0,5}(\.[0-9]+)?", re.ASCII
)
_ROUND_FACTOR = 8


def without_separators(text: str) -> str:
    """For example, "12,000.50" becomes "12000.50". Any other text stays as it is."""
    found = _GROUPED.fullmatch(text.strip())
    return found[0].replace(found[1], "") if found else text


def read_list(text: str) -> list[str]:
    """Splits "1, 2, 4" or "64,128" at its commas, and reads "1,000,000" as one number.

    Raises ValueError for text that could well be either, such as "12,544".
    """
    return [value for part in re.split(r",\s+", text) for value in _read_part(part.strip())]


def _read_part(text: str) -> list[str]:
    number, values = without_separators(text), [value.strip() for value in text.split(",")]
    if "," not in text or (number != text and ",0" in text):  # No value starts with a zero.
        return [number]
    if number.isdecimal() and not _is_surely_a_list(list(map(int, values)), int(number)):
        raise ValueError(
            f"{text} could be one number or a list, because commas separate values; "
            f"write {number} for one value, or {', '.join(values)} with spaces for several"
        )
    return values


def _is_surely_a_list(values: list[int], as_one: int) -> bool:
    """Its values are round, as in 1,128 or 100,250, and the single number is no usual size."""
    are_round = math.gcd(*values) >= _ROUND_FACTOR or all(each.bit_count() == 1 for each in values)
    return are_round and as_one % 1024 != 0
