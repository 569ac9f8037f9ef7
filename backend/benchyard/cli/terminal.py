"""Makes all output safe for the terminal, whatever its source and whatever the locale.

Logs, names and error messages come from other people's machines, and an escape code among them
could rewrite the screen or set the clipboard. The standard streams are filtered, so that no
command can forget to escape them.
"""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

# The control characters except tab and newline, and the codes that change the text's direction.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_IN_ASCII = {
    **{"µ": "u", "×": "x", "·": "*", "…": "...", "–": "-", "−": "-", "’": "'", "±": "+/-"},
    **{"→": "->", "≤": "<=", "≥": ">=", "π": "pi", "ᵀ": "^T"},
}


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _spell_in_ascii(error: Any) -> tuple[str, int]:
    unknown = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(each) or _escaped(each) for each in unknown), error.end


codecs.register_error("spell-in-ascii", _spell_in_ascii)


def displayable(text: str, stream: TextIO) -> str:
    """Escapes control characters, as in `\\x1b`, and characters that the locale cannot show."""
    text = _CONTROLS.sub(lambda match: _escaped(match[0]), text.replace("\r\n", "\n"))
    return encodable(text, stream)


def encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "spell-in-ascii").decode(encoding)


class _Filtered:
    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # Typer tells text streams from binary ones by this error.
            raise TypeError("write() takes text")
        self.unfiltered.write(displayable(text, self.unfiltered))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    @property
    def buffer(self) -> Any:
        """A file or a pipe gets data unchanged."""
        return _BytesAsText(self) if self.unfiltered.isatty() else self.unfiltered.buffer


class _BytesAsText(io.BufferedIOBase):
    def __init__(self, stream: _Filtered) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._stream.write(self._decoder.decode(data))
        return len(data)


def unfiltered(stream: TextIO) -> TextIO:
    """The raw stream, for Rich, which draws with escape codes. Give Rich `displayable` text."""
    return getattr(stream, "unfiltered", stream)


@contextmanager
def filtered_streams() -> Iterator[None]:
    streams: list[Any] = [_Filtered(unfiltered(each)) for each in (sys.stdout, sys.stderr)]
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        yield
