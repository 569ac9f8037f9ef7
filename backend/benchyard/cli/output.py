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
from rich.table import Table

# Each heading, with the field that fills its column, or a function of the item.
Columns = dict[str, str | Callable[[Any], object]]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        is_numeric = column in numeric
        justify: Any = "right" if is_numeric else "left"
        table.add_column(column, justify=justify, no_wrap=is_numeric, overflow="fold")
    for row in rows:
        table.add_row(*row)
    # No markup or emoji: names are users' text. A pipe has no width to wrap to.
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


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
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    # Drawn once a second: more would take CPU time from the measurement.
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=1,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=1)

    def show(text: str, share: float) -> None:
        is_new = text != bar.tasks[0].description
        if is_new and not console.is_terminal:
            note(text)
        bar.update(task, description=text, completed=share, refresh=is_new)

    with bar:
        yield show
