"""Validates and parses text that comes from users."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, StringConstraints, WithJsonSchema

from benchyard.core.errors import BadInput, quote
from benchyard.core.typed_numbers import read_list

MAX_LABEL = 200
MAX_LOG = 20_000
_WORD = r"^[A-Za-z0-9][A-Za-z0-9_.=-]{0,63}$"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_printable(text: str) -> bool:
    # Postgres cannot store NUL, and escape codes would act on the terminal that shows them.
    return text.isprintable() or not _CONTROL.search(text)


def _printable(text: str) -> str:
    if not is_printable(text):
        raise ValueError("must be one line, with no control characters")
    return text


def as_label(text: str) -> str:
    """Any text as one printable line that is short enough for a `Label`."""
    line = " ".join(text.split())
    return "".join(filter(str.isprintable, line)).strip()[:MAX_LABEL]


def _word(text: str) -> str:
    if not re.fullmatch(_WORD, text):
        allowed = "up to 64 letters, digits and . _ = -, starting with a letter or digit"
        raise ValueError(f"must be {allowed}; got {quote(text)}")
    return text


def _log_tail(text: str) -> str:
    return text[-MAX_LOG:].replace("\0", "\ufffd")


def accepted_by(parse: Callable[[Any], object]) -> AfterValidator:
    """Keeps a value as the user wrote it, unless `parse` raises ValueError."""

    def check(value: object) -> object:
        parse(value)
        return value

    return AfterValidator(check)


PRINTABLE = AfterValidator(_printable)
Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LABEL), PRINTABLE
]
# A name that needs no escaping in a URL or on a command line.
Word = Annotated[str, AfterValidator(_word), WithJsonSchema({"type": "string", "pattern": _WORD})]
Log = Annotated[str, StringConstraints(min_length=0), AfterValidator(_log_tail)]


def decode(content: bytes) -> str:
    """Decodes as UTF-8, unless a byte-order mark says otherwise."""
    import webencodings  # Imported here, because measuring processes never need it.

    return str(webencodings.decode(content, "utf-8")[0])


def split_values(text: str) -> list[str]:
    """Splits a typed list of names at its commas."""
    return [value.strip() for value in text.split(",")]


def sweep_values(text: str, name: str) -> list[str]:
    """The values of the parameter `name`, as typed in the form or on the command line."""
    try:
        return read_list(text)
    except ValueError as error:
        raise BadInput.at(f"params.{name}", str(error)) from None


def parse_pairs(words: Iterable[str], field: str) -> dict[str, str]:
    """Parses KEY=VALUE words, the form in which tags and parameters are typed."""
    pairs: dict[str, str] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if not (key and equals):
            raise BadInput.at(field, f"must look like KEY=VALUE; got {quote(word)}")
        if key in pairs:
            raise BadInput.at(field, f"{quote(key)} is given twice")
        pairs[key] = value
    return pairs
