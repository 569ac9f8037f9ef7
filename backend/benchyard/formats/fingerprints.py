"""Tells whether two files are the same, or one is the beginning of the other.

Encoding, line ends, spacing, colour codes and a spreadsheet's separators make no difference.
Fingerprints are stored, so a change here needs a migration that works them out again.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchyard.formats.blocks import Content, text_blocks
from benchyard.formats.log_prefixes import without_colours

_PLAIN = bytes.maketrans(b"\t\n\v\f;,", b"    ..")
MARK_BYTES = 8
# Each size is about a fifth larger than the last, up to several times the largest file.
_MARK_SIZES = [round(16 * 2 ** (step / 4)) for step in range(100)]


class Fingerprint(NamedTuple):
    text_size: int
    text_digest: str
    ends_in_word: bool  # It has no final line break, so a longer version may continue the word.
    # Short digests of its beginnings at `_MARK_SIZES`, to find it when a shorter version arrives.
    marks: bytes


class Beginning(NamedTuple):
    text_size: int
    text_digest: str
    splits_word: bool


def fingerprint(content: Content) -> Fingerprint:
    *beginnings, whole = beginnings_of(content, _MARK_SIZES)
    marks = b"".join(bytes.fromhex(each.text_digest)[:MARK_BYTES] for each in beginnings)
    return Fingerprint(*whole, marks)


def beginnings_of(content: Content, sizes: Iterable[int]) -> Iterator[Beginning]:
    """Yields one for each of the ascending `sizes` below the text's, then one for all of it."""
    hashed, done, is_in_word = hashlib.sha256(), 0, False
    remaining = iter(sizes)
    size = next(remaining, None)
    for block in text_blocks(content):
        spaced = without_colours(block).encode().translate(_PLAIN, delete=b'"')
        words = b" ".join(spaced.split())
        if words and done and not (is_in_word and spaced[0] == words[0]):
            words = b" " + words
        is_in_word = not spaced.endswith(b" ") if spaced else is_in_word
        start = 0
        while size is not None and (end := size - done) < len(words):
            hashed.update(words[start:end])
            yield Beginning(size, hashed.hexdigest(), words[end : end + 1] != b" ")
            start, size = end, next(remaining, None)
        hashed.update(words[start:])
        done += len(words)
    yield Beginning(done, hashed.hexdigest(), is_in_word)


def is_version_of(beginning: Beginning, shorter: Fingerprint) -> bool:
    """A file that ends with the line "n 40" is no earlier version of one that has "n 400"."""
    is_equal = beginning.text_digest == shorter.text_digest
    return is_equal and (shorter.ends_in_word or not beginning.splits_word)
