"""Estimates the memory that parsing JSON will take, without parsing it.

The length is a poor guide. A megabyte of samples takes 4 MB once parsed, but a megabyte of `{},`
takes 200 MB with its validation errors.
"""

_BYTES_PER_VALUE = 48
# A string, list or object may also be a model, or the subject of a validation error.
_BYTES_PER_STRUCTURE = 600
_BYTES_PER_CHARACTER = 4


class JsonSize:
    def __init__(self) -> None:
        self.memory_bytes = 0
        self._is_in_string = False
        self._escape = b""  # A backslash that ended the last piece.

    def feed(self, piece: bytes) -> None:
        text = self._escape + piece
        if b"\\" in text:
            text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escape = b"\\" if text.endswith(b"\\") else b""
        parts = text.split(b'"')
        outside = b"".join(parts[self._is_in_string :: 2])
        quotes = len(parts) - 1
        self._is_in_string ^= quotes % 2 == 1
        structures = quotes / 2 + outside.count(b"{") + outside.count(b"[")
        self.memory_bytes += int(
            2 * len(piece)
            + _BYTES_PER_CHARACTER * (len(text) - len(outside))
            + _BYTES_PER_VALUE * outside.count(b",")
            + _BYTES_PER_STRUCTURE * structures
        )
