"""A table of name, value and unit, with optional columns such as date, hardware and commit."""

import re
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any

from benchyard.core.errors import quote
from benchyard.core.results import Times
from benchyard.core.text import is_printable
from benchyard.core.units import MAX_UNIT_LENGTH, SECONDS, SECONDS_IN, SPELLINGS, Unit, parse_unit
from benchyard.formats.column_dates import ColumnDates
from benchyard.formats.delimited import Header, whole_number
from benchyard.formats.figures import Figures, as_hardware, as_params, run_of_commit
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile, as_facts, clean_text

SOURCE = "table"
# The titles that each column may have, the best first.
_TITLES = {
    "name": ("name", "benchmark", "benchmark name", "test", "test name", "metric"),
    "value": ("value", "result", "score"),
    "unit": ("unit", "units"),
    "date": ("date", "measured at", "timestamp", "datetime"),
    "hardware": ("hardware", "machine"),
    "commit": ("commit", "sha", "commit hash", "git commit", "revision"),
    "branch": ("branch",),
    "backend": ("backend",),
    "better": ("better",),
    "valid": ("valid", "status", "passed"),
}
# These describe one measurement, so they must not make a new series as other columns do.
_DETAIL = re.compile(
    r"notes?|comments?|remarks?|description|extra|range|err(or)?|std ?dev|stdev|min|max|samples"
    r"|id|index|row|no\.?|run( id)?|rep(eat|etition)?|trial|iterations?|build|url|user|author|time"
    r"|unnamed: \d+"
)
_UNIT_IN_TITLE = re.compile(r"(?:value|result|score|time) ?[(\[](.+)[)\]]", re.I)
_GOOD = ("", "true", "yes", "1", "ok", "pass", "passed", "success", "succeeded", "valid")
_MAX_LINES_ABOVE = 50


def fits(file: File) -> bool:
    return bool((table := _find_table(file)) and (table.unit or "unit" in table.columns))


def parse(file: File, parsed: ParsedFile) -> None:
    if not (table := _find_table(file)):
        return
    header = table.header
    if not (table.unit or "unit" in table.columns):
        raise file.error(
            header.line, "the table has no column 'unit'; add one, with units such as ms or GB/s"
        )
    if table.params:
        titles = ", ".join(quote(header.titles[at]) for at in table.params[:5])
        parsed.note(f"Each value of these columns makes a series of its own: {titles}.")
    figures, name_at = Figures(file, parsed, SOURCE), table.columns["name"]
    for number, line in header.whole_rows(islice(file.labelled_lines(), header.line, None)):
        if line.startswith(("#", "```")) or not line.strip(',;\t |-:="'):
            continue
        cells = header.cells(line)
        if cells == header.titles:  # Tables that were joined repeat their header.
            continue
        try:
            table.add_row(figures, file, number, cells)
        except ValueError as error:
            figures.skip(number, cells[name_at] if name_at < len(cells) else line, str(error))
    if not (parsed.results or parsed.skipped):
        raise file.error(header.line, "no results: the table has a header, but no rows")


def _find_table(file: File) -> "_Table | None":
    for number, line in islice(file.labelled_lines(), _MAX_LINES_ABOVE):
        if len(line) < 10_000 and not line.lstrip().startswith(("{", "[")):
            table = _Table(Header(file, number, line.removeprefix("# ")))
            # Benchyard's own CSV has these columns too, but only its JSON Lines import back.
            if table.is_whole and "series_id" not in table.header.names:
                return table
    return None


class _Table:
    def __init__(self, header: Header) -> None:
        self.header, self.unit = header, ""
        names = [name.replace("_", " ") for name in header.names]
        self.columns: dict[str, int] = {}
        for column, titles in _TITLES.items():
            if title := next((each for each in titles if each in names), None):
                self.columns[column] = names.index(title)
        for at, title in enumerate(header.titles):
            if "value" not in self.columns and (found := _UNIT_IN_TITLE.fullmatch(title)):
                self.columns["value"], self.unit = at, found[1]
        self.is_whole = self.columns.keys() >= {"name", "value"}
        if not self.is_whole:
            return
        header.number_columns = [self.columns["value"]]
        others = [at for at, name in enumerate(names) if name and at not in self.columns.values()]
        self.details = [at for at in others if _DETAIL.fullmatch(names[at])]
        self.params = [at for at in others if at not in self.details]
        self._needed = 1 + max(self.columns.get(each, 0) for each in ("name", "value", "unit"))
        # Rows repeat their other cells, so each combination of them is read only once.
        self._context = {
            key: at for key, at in self.columns.items() if key not in ("name", "value")
        }
        self._context_at = [*self._context.values(), *self.params]
        self._dates = ColumnDates(lambda: header.column(self.columns["date"]))
        self._fields = lru_cache(maxsize=1024)(self._read_context)

    def add_row(self, figures: Figures, file: File, line: int, cells: list[str]) -> None:
        """Raises ValueError, with the reason to skip the row."""
        header, width = self.header, len(self.header.names)
        if len(cells) < (width if line == file.unterminated_line else self._needed):
            raise ValueError(CUT_SHORT)
        if len(cells) > width and any(cells[width:]):
            raise ValueError("the row has more cells than the header; quote cells with separators")
        cells += [""] * (width - len(cells))
        value = header.number(line, cells[self.columns["value"]])
        try:
            unit, scale, fields = self._fields(tuple(map(cells.__getitem__, self._context_at)))
        except _BadCell as error:
            raise file.error(line, str(error)) from None
        if self.details:
            details = as_facts({header.titles[at]: cells[at] for at in self.details})
            fields = fields | {"details": details}
        value *= scale
        times = Times(median=value if unit is SECONDS else None)
        figures.add(line, cells[self.columns["name"]], value, unit, times, **fields)

    def _read_context(self, cells: tuple[str, ...]) -> tuple[Unit, float, dict[str, Any]]:
        given = dict(zip(self._context, cells, strict=False))
        titles = (self.header.titles[at] for at in self.params)
        if "\ufffd" in "".join(cells):
            raise _BadCell("the text is not UTF-8; save it as UTF-8")
        if re.fullmatch(r"\d[.,]\d++E\+\d++", commit := given.get("commit", "")):
            raise _BadCell(f"a spreadsheet has turned the commit into the number {commit}")
        fields = {
            "measured_at": self._date(given.get("date", "")),
            "hardware": as_hardware(given.get("hardware")),
            "backend": clean_text(given.get("backend", "")),
            "run": _cached_run(commit, None, given.get("branch")),
            "valid": given.get("valid", "").lower() in _GOOD,
            "params": as_params(
                dict(zip(titles, map(whole_number, cells[len(given) :]), strict=True))
            ),
        }
        return *_unit(given.get("unit") or self.unit, given.get("better", "").lower()), fields

    def _date(self, text: str) -> datetime | None:
        try:
            return self._dates.read(text) if text else None
        except ValueError as error:
            raise _BadCell(f"the date {quote(text)} {error}; write it as 2024-05-31") from None


class _BadCell(Exception):
    """It refuses the file, since the other rows most likely have the same fault."""


_cached_run = lru_cache(maxsize=256)(run_of_commit)


def _unit(text: str, better: str) -> tuple[Unit, float]:
    if text in SECONDS_IN and better != "higher":
        return SECONDS, SECONDS_IN[text]
    if not (0 < len(text) <= MAX_UNIT_LENGTH and is_printable(text)):
        raise ValueError(f"a unit takes 1 to {MAX_UNIT_LENGTH} characters; got {quote(text)}")
    if better in ("higher", "lower"):
        return parse_unit(text, "higher" if better == "higher" else "lower")
    if better:
        raise ValueError(f"the column 'better' takes higher or lower; got {quote(better)}")
    if text not in SPELLINGS:
        problem = f"the unit {quote(text)} does not show which way is better"
        raise ValueError(f"{problem}; write higher or lower in a column 'better'")
    return parse_unit(text)
