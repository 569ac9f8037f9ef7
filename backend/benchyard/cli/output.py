"""Prints what commands have to say. Data goes to standard output, and notes to standard error."""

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

# Maps each heading to the item's field that fills the column, or to a function of the item.
Columns = dict[str, str | Callable[[Any], object]]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_json_or_text(reply: object, text: str, as_json: bool) -> None:
    print(json.dumps(reply, indent=2) if as_json else text.removesuffix("\n"))


def print_rows(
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
    # Markup and emoji are off because cells hold users' text. Output to a pipe is not wrapped.
    width = None if sys.stdout.isatty() else 1000
    console = Console(
        file=unfiltered(sys.stdout), markup=False, emoji=False, highlight=False, width=width
    )
    with console.capture() as drawn:
        console.print(table)
    # Rich cuts a narrow column with an ellipsis, which an ASCII terminal lacks.
    console.file.write(encodable(drawn.get(), sys.stdout))


def print_table(columns: Columns, items: Iterable[Any], numeric: Collection[str] = ()) -> None:
    """Integers and the columns named in `numeric` are aligned to the right."""
    readers = [itemgetter(each) if isinstance(each, str) else each for each in columns.values()]
    rows = [[read(item) for read in readers] for item in items]
    integers = [k for row in rows[:1] for k, v in zip(columns, row, strict=True) if type(v) is int]
    texts = (["" if cell is None else str(cell) for cell in row] for row in rows)
    print_rows(list(columns), texts, [*numeric, *integers, "Id"])


def print_list(listed: Any, columns: Columns, as_json: bool, if_empty: str = "") -> None:
    """Prints a page of the API, or a plain list of items."""
    page = {"items": listed} if isinstance(listed, list) else listed
    if as_json:
        print_json(page)
    elif page["items"]:
        print_table(columns, page["items"])
    else:
        note(if_empty)


def confirm(text: str, changed: object, as_json: bool) -> None:
    """Tells the user what was done, and prints the changed object if JSON was asked for."""
    note(text)
    if as_json:
        print_json(changed)


def format_time(iso_time: str | None) -> str:
    return f"{iso_time[:16].replace('T', ' ')} UTC" if iso_time else ""


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields `show(text, fraction done)`. Without a terminal, each new text is one line."""
    console = Console(file=unfiltered(sys.stderr))
    cropped = Column(no_wrap=True, overflow="crop")  # An ASCII terminal lacks Rich's ellipsis.
    columns = (
        TextColumn("{task.description}", markup=False, table_column=cropped),
        BarColumn(table_column=cropped),
        TimeElapsedColumn(cropped),
    )
    # Redrawing more than once a second would take CPU time from the measurement.
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=1,
        disable=not console.is_terminal,
        redirect_stdout=False,  # Rich would bypass the filter of `terminal`.
        redirect_stderr=False,
    )
    task = bar.add_task("", total=1)

    def show(text: str, fraction: float) -> None:
        text = displayable(text, sys.stderr)
        is_new = text != bar.tasks[0].description
        if is_new and not console.is_terminal:
            note(text)
        bar.update(task, description=text, completed=fraction, refresh=is_new)

    with bar:
        yield show
