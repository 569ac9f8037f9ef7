"""Data goes to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

from benchyard.cli.terminal import displayable, encodable, unfiltered

# Each heading, with the field that fills its column, or a function of the item.
Columns = dict[str, str | Callable[[Any], object]]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_file(text: str) -> None:
    """Data such as CSV, which is UTF-8 in every locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        is_numeric = column in numeric
        justify: Any = "right" if is_numeric else "left"
        table.add_column(
            displayable(column, sys.stdout), justify=justify, no_wrap=is_numeric, overflow="fold"
        )
    for row in rows:
        table.add_row(*(displayable(cell, sys.stdout) for cell in row))
    # No markup or emoji: names are users' text. A pipe has no width to wrap to.
    width = None if sys.stdout.isatty() else 1000
    console = Console(
        file=unfiltered(sys.stdout), markup=False, emoji=False, highlight=False, width=width
    )
    with console.capture() as drawn:
        console.print(table)
    # Rich cuts a narrow column with an ellipsis, which an ASCII terminal lacks.
    console.file.write(encodable(drawn.get(), sys.stdout))


def print_list(page: Any, columns: Columns, as_json: bool, if_empty: str = "") -> None:
    if as_json:
        print_json(page)
    elif not page["items"]:
        note(if_empty)
    else:
        readers = [itemgetter(each) if isinstance(each, str) else each for each in columns.values()]
        rows = [[read(item) for read in readers] for item in page["items"]]
        numeric = [name for name, cell in zip(columns, rows[0], strict=True) if type(cell) is int]
        texts = [["" if cell is None else str(cell) for cell in row] for row in rows]
        print_table(list(columns), texts, [*numeric, "Id"])


def confirm(text: str, changed: object, as_json: bool) -> None:
    note(text)
    if as_json:
        print_json(changed)


def moment(iso_time: str | None) -> str:
    return f"{iso_time[:16].replace('T', ' ')} UTC" if iso_time else ""


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield `show(text, share done)`. Off a terminal, each new text is one line."""
    console = Console(file=unfiltered(sys.stderr))
    cropped = Column(no_wrap=True, overflow="crop")  # An ASCII terminal lacks Rich's ellipsis.
    columns = (
        TextColumn("{task.description}", markup=False, table_column=cropped),
        BarColumn(table_column=cropped),
        TimeElapsedColumn(cropped),
    )
    # Drawn once a second: more would take CPU time from the measurement.
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=1,
        disable=not console.is_terminal,
        redirect_stdout=False,  # Rich would print past the filter.
        redirect_stderr=False,
    )
    task = bar.add_task("", total=1)

    def show(text: str, share: float) -> None:
        text = displayable(text, sys.stderr)
        is_new = text != bar.tasks[0].description
        if is_new and not console.is_terminal:
            note(text)
        bar.update(task, description=text, completed=share, refresh=is_new)

    with bar:
        yield show
