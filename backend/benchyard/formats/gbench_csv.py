"""Google Benchmark's CSV, whose columns are the fields of its JSON."""

import re
from typing import Any

from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.delimited import Header
from benchyard.formats.duplicate_names import Programs
from benchyard.formats.gbench_json import entry_of
from benchyard.formats.gbench_runs import Run
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile

SIGNATURES = (r'cpu_time[ "]{0,3}(?:[,;\t\n]|\Z)',)
_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")
_OWN_COLUMNS = (*_TEXTS, "iterations", "real_time", "cpu_time", "bytes_per_second")


def parse(file: File, parsed: ParsedFile) -> None:
    header = run = date = None
    program, programs, keys = "", Programs(), []
    for number, line in file.unstripped_lines():
        if "cpu_time" in line.lower() and _is_header(found_header := Header(file, number, line)):
            if run:
                run.finish()
            header = found_header
            names = zip(header.names, header.titles, strict=True)
            keys = [name if name in _OWN_COLUMNS else title for name, title in names]
            header.number_columns = [at for at, key in enumerate(keys) if key not in _TEXTS]
            run = Run(file, parsed, programs, program, date_in_file(parsed, date), {}, True)
            continue
        cells = header.cells(line) if header else []
        given = {key: cell for key, cell in zip(keys, cells, strict=False) if key and cell}
        if header and run and _is_row(given):
            if len(cells) < len(keys) and number == file.unterminated_line:
                parsed.skip(file, number, f"{given['name']}: {CUT_SHORT}")
                continue
            # The first versions had no choice of unit, and so named none.
            default_unit = "" if "time_unit" in keys else "ns"
            fields = _fields(header, number, given)
            if entry := entry_of(file, parsed, fields, default_unit, number):
                run.add(entry)
        elif found := DATE_LINE.fullmatch(line.strip(',;\t "')):
            date = found[1]
        elif line.startswith("Running "):
            program = line.removeprefix("Running ").strip(",;\t ")
    if run:
        run.finish()


def _is_header(header: Header) -> bool:
    return {"name", "iterations", "real_time", "cpu_time"} <= {*header.names}


def _is_row(given: dict[str, str]) -> bool:
    """Other lines of a log have commas too, but neither a count of iterations nor an error."""
    is_counted = given.get("iterations", "")[:1].isdigit()
    is_fit = given.get("name", "").endswith(("_BigO", "_RMS"))
    return "name" in given and (is_counted or is_fit or "error_occurred" in given)


def _fields(header: Header, line: int, given: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = dict(given)
    for key, text in given.items():
        if key == "iterations" and not text.isdecimal():  # Its marks mostly separate thousands.
            fields[key] = re.sub(r"[., ](?=\d{3}(?![\dEe]))", "", text).replace(",", ".")
        elif key not in _TEXTS:
            try:
                fields[key] = header.number(line, text)
            except ValueError:
                continue  # A counter may hold any text, and a time that does is skipped later.
    has_failed = fields.pop("error_occurred", "false").lower() != "false"
    if has_failed:
        fields["error_occurred"] = True
    elif "error_message" in fields:
        fields |= {"skipped": True, "skip_message": fields["error_message"]}
    if "iterations" not in fields:  # As in the JSON, where this marks a fitted complexity.
        fields["iterations"] = 0
    return fields
