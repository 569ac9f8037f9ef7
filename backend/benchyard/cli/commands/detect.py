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
from benchyard.stats.thresholds import MIN_DETECTION_POINTS

app = typer.Typer()
_SHAPE = 'must be {"id": …, "values": […]}, one on each line, as `jq -c` writes them'


class _Line(BaseModel, strict=True):
    id: str | int
    values: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]]


@app.command()
def detect(
    file: Path = argument("A JSON Lines file, plain or gzipped (.gz). Use - for standard input."),
    as_json: bool = flag("--json", "This has no effect, because the output is always JSON."),
) -> None:
    """Each line of the file is one history, such as {"id": "sort", "values": [1.0, 1.1, 2.0]}. Its
    values must be positive, and the oldest comes first. For each id, the output lists the index of
    the first value after each change. No server is needed.
    """
    print_json(changes_in(file))


def _read(path: Path) -> bytes:
    if str(path) == "-":
        return sys.stdin.buffer.read()
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput.at(str(path), f"cannot be read: {reason}") from None


def changes_in(path: Path) -> dict[str, list[int]]:
    from benchyard.stats.changes.detection import find_change_points

    found: dict[str, list[int]] = {}
    for number, text in enumerate(io.StringIO(decode(_read(path)), newline=None), 1):
        if not text.strip():
            continue
        try:
            # Files that were joined with `cat` keep their byte-order marks.
            line = _Line.model_validate_json(text.removeprefix("\ufeff"))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or _SHAPE
            raise BadInput.at(f"line {number}", f"{field}: {first['msg']}") from None
        name = str(line.id)
        if name in found:
            raise BadInput.at(f"line {number}", f"the id {quote(name)} was used before")
        if len(line.values) < MIN_DETECTION_POINTS:
            points = f"{len(line.values)} of {MIN_DETECTION_POINTS} points"
            note(f"{quote(name)}: too little history ({points})")
        found[name] = find_change_points(line.values)
    if not found:
        raise BadInput.at(str(path), "holds no history")
    return found
