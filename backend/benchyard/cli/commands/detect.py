"""The command `detect`, which runs the server's change-point detector on a file."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel, Field, ValidationError

from benchyard.cli.options import argument, flag
from benchyard.cli.output import note, print_json
from benchyard.core.errors import BadInput, quote
from benchyard.core.text import decode
from benchyard.core.validation_wording import plain_message
from benchyard.stats.thresholds import MIN_DETECTION_POINTS

app = typer.Typer()
_SHAPE = 'must be {"id": …, "values": […]}, one on each line, as `jq -c` writes them'


class _Line(BaseModel, strict=True):
    id: str | int
    values: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]]


class _CountsLine(_Line):
    values: list[Annotated[float, Field(ge=0, allow_inf_nan=False)]]


@app.command()
def detect(
    file: Path = argument("A JSON Lines file, plain or gzipped (.gz). Use - for standard input."),
    are_counts: bool = flag(
        "--counts",
        "Treat the values as counts or sizes. They may be zero, and without noise even a step "
        "of 1 is reported.",
    ),
    as_json: bool = flag("--json", "This has no effect, because the output is always JSON."),
) -> None:
    """Each line of the file is one history, such as {"id": "sort", "values": [1.0, 1.1, 2.0]}. Its
    values must be positive, and the oldest comes first. For each id, the output lists the index of
    the first value after each change. No server is needed.

    Examples:
        benchyard detect histories.jsonl
        # For exact counts, such as allocations.
        benchyard detect counts.jsonl --counts
    """
    print_json(changes_in(file, are_counts))


def _read(path: Path) -> bytes:
    if str(path) == "-":
        return sys.stdin.buffer.read()
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput.at(str(path), f"cannot be read: {reason}") from None


def _changes(values: list[float], are_counts: bool) -> list[int]:
    from benchyard.stats.changes.history import History  # Imported late: it loads numpy.

    history = History(values, lower_is_better=True, may_be_exact=are_counts)
    return history.boundaries(history.exact.changes() if history.exact else [])


def changes_in(path: Path, are_counts: bool = False) -> dict[str, list[int]]:
    shape = _CountsLine if are_counts else _Line
    found: dict[str, list[int]] = {}
    for number, text in enumerate(io.StringIO(decode(_read(path)), newline=None), 1):
        if not text.strip():
            continue
        try:
            # Files that were joined with `cat` keep their byte-order marks.
            line = shape.model_validate_json(text.removeprefix("\ufeff"))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or _SHAPE
            raise BadInput.at(f"line {number}", f"{field}: {plain_message(first)}") from None
        name = str(line.id)
        if name in found:
            raise BadInput.at(f"line {number}", f"the id {quote(name)} was used before")
        if len(line.values) < MIN_DETECTION_POINTS and not are_counts:
            counts = f"it has {len(line.values)} of the {MIN_DETECTION_POINTS} values needed"
            note(f"{quote(name)}: too little history to find changes; {counts}.")
        found[name] = _changes(line.values, are_counts)
    if not found:
        raise BadInput.at(str(path), "is empty; each line must have one history")
    return found
