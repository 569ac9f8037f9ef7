"""Reads JSON of any size in bounded memory and in short calls, which let other threads run.

The standard decoder reads each value that fits the window of text. Larger lists and objects are
taken apart here, item by item.
"""

import json
import re
import sys
from collections.abc import Container, Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from benchyard.core.results import MAX_SAMPLES
from benchyard.formats.spool import BATCH_BYTES, Spool

_WINDOW = 2**18
_LOOKAHEAD = 1000  # A pattern's match counts only if this many characters follow it.
# The memory limit for one item of a document's long list, and for the rest of the document.
_MAX_ENTRY_BYTES = 72_000_000
# Roughly the bytes that the value behind each character takes as an object or as an error.
_BYTES_OF = {",": 32, "{": 200, "[": 100, '"': 150}
_MAX_STRING = 2_000_000  # In characters.
_MAX_DEPTH = 20
_SPACE = re.compile(r"[ \t\n\r]*+")
_NUMBERS = re.compile(r"[-+.\deE, \t\n\r]{1000,}+")
_BETWEEN_OBJECTS = re.compile(r"(?s:.*)\}(?=[ \t\n\r]*+,[ \t\n\r]*+\{)")  # The last such place.
_TOO_LARGE = f"has an entry that is too large; a result takes up to {MAX_SAMPLES:,} samples"
_TOO_DEEP = "is nested too deeply, or has a number that is too long"


class JsonError(Exception):
    """`problem` completes the words "the JSON"."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"the JSON {problem}")
        self.line = line


class JsonReader:
    """A list of numbers is cut after `MAX_SAMPLES + 1`, which still shows that it is too long.

    A large list or object under one of the keys `long_members` comes as a `Spool` of its items or
    pairs. If it is within an item of another spool, that item is repeated with each part of it.
    """

    def __init__(
        self, blocks: Iterable[str], strict: bool, long_members: Container[str] = ()
    ) -> None:
        self._long_members = long_members
        self._blocks = iter(blocks)
        self._decoder = json.JSONDecoder(strict=strict)
        self._text, self._index, self._has_more = "", 0, True
        self._line, self._counted_to, self._dropped_columns = 1, 0, 0
        self._bytes = self._max_items = 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted_to, self._index)
        self._counted_to = self._index
        return self._line

    def skip_past(self, pattern: re.Pattern[str]) -> bool:
        while True:
            self._fill(_WINDOW)
            found = pattern.search(self._text, self._index)
            certain = len(self._text) - _LOOKAHEAD * self._has_more
            if found and found.end() <= certain:
                self._index = found.end()
                return True
            if not self._has_more:
                return False
            self._index = certain - _LOOKAHEAD

    def peek(self) -> str:
        """The next character that is no white space, or "" at the end."""
        while True:
            self._fill(_WINDOW)
            self._index = _SPACE.match(self._text, self._index).end()  # type: ignore[union-attr]
            if self._index < len(self._text) or not self._has_more:
                return self._text[self._index : self._index + 1]

    def document(self, long_list: str, max_items: int = sys.maxsize) -> Any:
        """The next value. If it is large, its member `long_list` may come as a `Spool`."""
        self._bytes, self._max_items = 0, max_items
        try:
            return self._value(0, long_list)
        except UnicodeDecodeError:
            raise  # It comes from decoding the blocks, not from the JSON.
        except (ValueError, RecursionError):
            raise JsonError(self.line, _TOO_DEEP) from None

    def items(self, closing: str = "]") -> Iterator[None]:
        """Stops before each item of the list that comes next, for the caller to read it."""
        self._index += 1
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._index += 1
                yield
        self._expect(closing)

    def damage(self) -> JsonError:
        """The error for invalid JSON at the current position."""
        rest = self._text[self._index :].strip()
        if not (self._has_more or "\n" in rest or rest.endswith(("}", "]"))):
            return JsonError(self.line, "is cut short")
        return JsonError(self.line, f"is damaged at column {self._columns_before(self._index) + 1}")

    def _fill(self, wanted: int) -> None:
        while self._has_more and len(self._text) - self._index < wanted:
            block = next(self._blocks, None)
            self._has_more = block is not None
            start = max(0, self._index - 1)  # One character stays, for patterns that start with ^.
            self._line, self._dropped_columns = self.line, self._columns_before(start)
            self._text = self._text[start:] + (block or "")
            self._counted_to = self._index = self._index - start

    def _columns_before(self, index: int) -> int:
        line_start = self._text.rfind("\n", 0, index) + 1
        return index - line_start if line_start else index + self._dropped_columns

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self.damage()
        self._index += 1

    def _value(self, depth: int, long_list: str | None = None, is_item: bool = False) -> Any:
        first = self.peek()
        self._fill(_WINDOW)
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._index)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                if not (self._has_more and (is_cut or first in "[{")):
                    self._index = error.pos
                    raise self.damage() from None
            else:
                text, self._index = self._text[self._index : end], end
                self._count_memory(_bytes_when_decoded(text))
                return value
            if depth > _MAX_DEPTH:
                raise RecursionError
            if first in "[{":
                return (
                    self._list(depth) if first == "[" else self._object(depth, long_list, is_item)
                )
            if len(self._text) - self._index > _MAX_STRING:
                raise JsonError(self.line, f"has a string of over {_MAX_STRING:,} characters")
            self._fill(len(self._text) - self._index + 1)

    def _object(self, depth: int, long_list: str | None, is_item: bool) -> dict[str, Any]:
        members = {}
        for _ in self.items("}"):
            key = self._key(depth)
            is_long = key in self._long_members and (is_item or not depth)
            if self.peek() == "[" and (is_long or key == long_list):
                members[key] = self._spool(key, depth + 1)
            elif self.peek() == "{" and is_long and not depth:
                members[key] = self._spool_pairs()
            else:
                members[key] = self._value(depth + 1)
        return members

    def _key(self, depth: int) -> str:
        if self.peek() != '"':
            raise self.damage()
        key: str = self._value(depth + 1)
        self._expect(":")
        return key

    def _spool_pairs(self) -> Spool[Any]:
        spool: Spool[Any] = Spool()
        spent = self._bytes
        for _ in self.items("}"):
            spool.append((self._key(1), self._value(2)), self._bytes - spent)
            self._bytes = spent
        return spool

    def _spool(self, name: str, depth: int) -> Spool[Any]:
        spool: Spool[Any] = Spool()
        spent, has_runs = self._bytes, True
        for _ in self.items():
            items = self._run_of_objects() if has_runs else []
            has_runs = bool(items)  # Another try would most likely read a whole window in vain.
            items = items or [self._value(depth, is_item=depth == 1)]
            if self._long_members and (parts := _in_parts(items[0])):
                for part in parts:
                    spool.append(part, BATCH_BYTES)
                items = []
            if len(spool) + len(items) > self._max_items:
                raise JsonError(self.line, f"lists more than {self._max_items:,} {name}")
            for item in items:
                spool.append(item, (self._bytes - spent) // len(items))
            self._bytes = spent
        spool.flush()
        return spool

    def _run_of_objects(self) -> list[Any]:
        """Reads a window's whole items at once, with a parser that is several times as fast.

        The items end at a guessed place. If that lies within an item, they are no valid JSON.
        """
        self._fill(_WINDOW)
        if not (found := _BETWEEN_OBJECTS.match(self._text, self._index, self._index + _WINDOW)):
            return []
        try:
            items: list[Any] = from_json(f"[{found[0]}]")
        except ValueError:
            return []
        self._index = found.end()
        self._count_memory(_bytes_when_decoded(found[0]))
        return items

    def _list(self, depth: int) -> list[Any]:
        values: list[Any] = []
        for _ in self.items():
            if numbers := self._run_of_numbers():
                del numbers[max(0, MAX_SAMPLES + 1 - len(values)) :]
                self._count_memory(_BYTES_OF[","] * len(numbers))
                values += numbers
            else:
                values.append(self._value(depth + 1))
        return values

    def _run_of_numbers(self) -> list[Any]:
        """Reads up to the last comma, since the number after it may go on beyond the window."""
        found = _NUMBERS.match(self._text, self._index)
        end = self._text.rfind(",", self._index, found.end()) if found else -1
        if end <= self._index:
            return []
        try:
            numbers: list[Any] = json.loads(f"[{self._text[self._index : end]}]")
        except json.JSONDecodeError as error:
            self._index += error.pos - 1
            raise self.damage() from None
        if numbers:
            self._index = end
        return numbers

    def _count_memory(self, size: int) -> None:
        self._bytes += size
        if self._bytes > _MAX_ENTRY_BYTES:
            raise JsonError(self.line, _TOO_LARGE)


def _in_parts(item: Any) -> Iterator[dict[str, Any]] | None:
    """A spool cannot hold another, so an item that has one is repeated with each batch of it."""
    members = item if isinstance(item, dict) else {}
    if not (long := {key: each for key, each in members.items() if isinstance(each, Spool)}):
        return None
    rest: dict[str, Any] = members | {key: [] for key in long}
    return (rest | {key: batch} for key, each in long.items() for batch in each.batches())


def _bytes_when_decoded(text: str) -> int:
    marks = sum(text.count(character) * size for character, size in _BYTES_OF.items())
    return 32 + marks + len(text) * (1 if text.isascii() else 4)
