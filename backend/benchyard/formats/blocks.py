"""Decodes a file in blocks of whole lines, so that no step needs all of its text at once."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import webencodings

BLOCK_SIZE = 2**18
_MAX_LINE_LENGTH = 2**19  # No row of a supported format is nearly this long.


class Content(Protocol):
    """Bytes, or a stand-in that reads them from a temporary file."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...


def byte_blocks(content: Content) -> Iterator[bytes]:
    return (content[start : start + BLOCK_SIZE] for start in range(0, len(content), BLOCK_SIZE))


def text_blocks(content: Content) -> Iterator[str]:
    """Decodes as UTF-8, or as a byte-order mark says. Only a very long line spans two blocks."""
    decoder, rest = webencodings.IncrementalDecoder("utf-8"), ""
    for number, block in enumerate(byte_blocks(content), 1):
        is_last = number * BLOCK_SIZE >= len(content)
        text = rest + decoder.decode(block, is_last)
        # A carriage return at the very end may be the first half of a line break.
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1 or len(text) - 1
        text, rest = (text, "") if is_last else (text[:end], text[end:])
        if text:
            yield text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Splits as `str.split` would split the whole text, but shortens very long lines."""
    rest = ""
    for block in blocks:
        *lines, rest = (rest + block).split("\n")
        rest = rest[:_MAX_LINE_LENGTH]
        yield from lines
    yield rest
