"""Puts pydantic's errors into plain words. No message repeats the value, which may be secret."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

Item = Mapping[str, Any]  # One of `ValidationError.errors()`.
Path = tuple[str | int, ...]

_TEXT, _LIST = "must be text", "must be a list"
_WHOLE, _NUMBER = "must be a whole number", "must be a number"
_FIELDS = "must be a set of named fields (an object in JSON, a table in TOML)"
_UNKNOWN = "is not a known field; check its spelling"
# By the error's type, or else by the first word of its type. The braces name its context.
_MESSAGES = {
    "missing": "is required",
    "extra_forbidden": _UNKNOWN,
    "unexpected_keyword_argument": _UNKNOWN,
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "may have at most {max_length} characters",
    "string_pattern_mismatch": "must match the regular expression {pattern}",
    "string_unicode": "must be valid Unicode text",
    "too_short": "must have at least {min_length} values",
    "too_long": "may have at most {max_length} values",
    "int_parsing_size": "is too large",
    "json_invalid": "is not valid JSON: {error}",
    "recursion_loop": "is nested too deeply",
    "timezone_aware": "needs a time zone, as in 2026-03-01T12:00:00Z",
    "url_too_long": "may have at most {max_length} characters",
    "url": "must be a web address such as https://example.org/path",
    "bool": "must be true or false",
    "date": "must be a date such as 2026-03-01",
    "datetime": "must be a date and time such as 2026-03-01T12:00:00Z",
    "int": _WHOLE,
    **dict.fromkeys(("float", "decimal"), _NUMBER),
    **dict.fromkeys(("string", "bytes", "path"), _TEXT),
    **dict.fromkeys(("list", "tuple", "set", "frozen", "iterable"), _LIST),
    **dict.fromkeys(("dict", "mapping", "model", "dataclass", "arguments"), _FIELDS),
}
# For a value that may have several types, pydantic's path also names the type that it tried.
_TRIED_TYPE = re.compile(r"(constrained-)?(str|int|float|bool)|[a-z-]+\[.*\]|([A-Z][a-z]+){2,}")


def plain_message(item: Item) -> str:
    """What is wrong with the field, as in "must not be empty"."""
    kind, context, given = item["type"], item.get("ctx", {}), item.get("input", 0)
    if kind in ("value_error", "assertion_error"):  # Benchyard's own validators wrote these.
        return str(item["msg"]).partition(", ")[2]
    if given is None and kind.endswith("_type"):
        return "is required"
    if kind.endswith("too_short") and context["min_length"] == 1:
        return "must not be empty"
    if kind == "float_parsing" and re.fullmatch(r"[\d.]+,\d+", str(given)):
        return f"{_NUMBER} with a point before its decimals, such as 1200.50"
    message = _MESSAGES.get(kind) or _MESSAGES.get(kind.partition("_")[0], "is not allowed here")
    return message.format_map({name: _shown(value) for name, value in context.items()})


def _shown(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def plain_problems(items: Iterable[Item]) -> list[tuple[Path, str]]:
    """The path and the message of each mistake. A value that fits none of its types counts once."""
    problems: dict[Path, list[str]] = {}
    wrong_types: dict[Path, list[str]] = {}
    for item in items:
        *parents, last = item["loc"] or [None]
        is_users_key = item["type"] == "extra_forbidden"
        is_tried = not is_users_key and _is_tried_type(last) and bool(parents)
        path = tuple(part for part in parents if not _is_tried_type(part))
        message = plain_message(item)
        if last == "[key]":
            message = f"this name {message}"
        elif not (is_tried or last is None):
            path += (last,)
        found = wrong_types if is_tried and item["type"].endswith("_type") else problems
        found.setdefault(path, []).append(message)
    for path, messages in wrong_types.items():
        if not any(other[: len(path)] == path for other in problems):  # Or one type did fit.
            problems[path] = messages
    return [(path, _either(messages)) for path, messages in problems.items()]


def _is_tried_type(part: object) -> bool:
    return isinstance(part, str) and bool(_TRIED_TYPE.fullmatch(part))


def _either(messages: list[str]) -> str:
    first, *others = dict.fromkeys(messages)
    return ", or ".join([first, *(each.removeprefix("must be ") for each in others)])
