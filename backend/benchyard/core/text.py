"""Text that comes from outside."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from benchyard.core.errors import BadInput, quote

MAX_LABEL = 200
MAX_LOG = 20_000


def _printable(text: str) -> str:
    # Postgres cannot store NUL, and escape codes would act on the terminal that shows them.
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in text):
        raise ValueError("must be one line, with no control characters")
    return text


def _log_tail(text: str) -> str:
    return text[-MAX_LOG:].replace("\0", "\ufffd")


Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LABEL),
    AfterValidator(_printable),
]
Log = Annotated[str, StringConstraints(min_length=0), AfterValidator(_log_tail)]


def split_values(text: str) -> list[str]:
    """The values of a sweep as typed in the form or on the command line."""
    return [value.strip() for value in text.split(",")]


def parse_pairs(words: Iterable[str], field: str) -> dict[str, str]:
    """KEY=VALUE words, as tags and parameters are typed."""
    pairs: dict[str, str] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if not (key and equals):
            raise BadInput.at(field, f"must look like KEY=VALUE; got {quote(word)}")
        if key in pairs:
            raise BadInput.at(field, f"{quote(key)} is given twice")
        pairs[key] = value
    return pairs
