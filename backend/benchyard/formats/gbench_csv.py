"""Google Benchmark's CSV, whose columns are the fields of its JSON."""

import re
from contextlib import suppress
from typing import Any

from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.delimited import Header
from benchyard.formats.duplicate_names import Programs
from benchyard.formats.gbench_json import entry_of
from benchyard.formats.gbench_runs import Run
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile

SIGNATURES = (r'real_time"?[,;\t] ?"?cpu_time',)
_HEADER = re.compile(SIGNATURES[0], re.I)
_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")
_OWN_COLUMNS = (*_TEXTS, "iterations", "real_time", "cpu_time", "bytes_per_second")


def parse(file: File, parsed: ParsedFile) -> None:
    header = run = date = None
    program, programs, keys = "", Programs(), []
    for number, line in file.unstripped_lines():
        if _HEADER.search(line):
            if run:
                run.finish()
            header = Header(file, number, line)
            names = zip(header.names, header.titles, strict=True)
            keys = [name if name in _OWN_COLUMNS else title for name, title in names]
            header.number_columns = [at for at, key in enumerate(keys) if key not in _TEXTS]
            run = Run(file, parsed, programs, program, date_in_file(parsed, date), {}, True)
        elif header and run and len(cells := header.cells(line)) > 1 and _is_row(keys, cells):
            given = {key: cell for key, cell in zip(keys, cells, strict=False) if key and cell}
            if len(cells) < len(keys) and number == file.unterminated_line:
                parsed.skip(file, number, f"{cells[0]}: {CUT_SHORT}")
                continue
            # The first versions had no choice of unit, and so named none.
            default_unit = "" if "time_unit" in keys else "ns"
            fields = _fields(header, number, given)
            if entry := entry_of(file, parsed, fields, default_unit, number):
                run.add(entry)
        elif found := DATE_LINE.fullmatch(line.strip(",;\t ")):
            date = found[1]
        elif line.startswith("Running "):
            program = line.removeprefix("Running ").strip(",;\t ")
    if run:
        run.finish()


def _is_row(keys: list[str], cells: list[str]) -> bool:
    """The lines about the machine have commas too, but no count of iterations or empty cell."""
    given = dict(zip(keys[:4], cells, strict=False))
    is_counted = given.get("iterations", "0")[:1] in "0123456789"
    return bool(
        given.get("name", "name") and is_counted and (len(cells) > 3 or given.get("iterations"))
    )


def _fields(header: Header, line: int, given: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = dict(given)
    for key, text in given.items():
        if key == "iterations":  # A whole number, so any mark in it separates thousands.
            fields[key] = re.sub(r"[., ](?=\d{3}(?![\dEe]))", "", text).replace(",", ".")
        elif key not in _TEXTS:
            with suppress(ValueError):
                fields[key] = header.number(line, text)
    has_failed = fields.pop("error_occurred", "false").lower() != "false"
    if has_failed:
        fields["error_occurred"] = True
    elif "error_message" in fields:
        fields |= {"skipped": True, "skip_message": fields["error_message"]}
    if "iterations" not in fields:  # As in the JSON, where this marks a fitted complexity.
        fields["iterations"] = 0
    return fields
