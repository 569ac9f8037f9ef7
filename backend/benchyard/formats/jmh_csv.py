"""The CSV of JMH's `-rf csv` and `-rf scsv`."""

import re

from benchyard.formats.delimited import Header, whole_number
from benchyard.formats.figures import Figures
from benchyard.formats.jmh_scores import MODES, SOURCE, add_row
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile

SIGNATURES = (r"score error \(\d",)
_HEADER = re.compile(SIGNATURES[0], re.I)
_COLUMNS = {"benchmark", "mode", "threads", "score", "unit"}
_PARAM = "param: "


def parse(file: File, parsed: ParsedFile) -> None:
    figures, header = Figures(file, parsed, SOURCE), None
    for number, line in file.unstripped_lines():
        if _HEADER.search(line):
            header = Header(file, number, line)
            if missing := _COLUMNS.difference(header.names):
                raise file.error(number, f"the header has no column '{min(missing)}'")
            header.number_columns = [header.names.index("score")]
        elif header:
            _read_row(figures, header, number, header.cells(line))


def _read_row(figures: Figures, header: Header, number: int, cells: list[str]) -> None:
    row = dict(zip(header.names, cells, strict=False))
    name = row.get("benchmark", "")
    if row.get("mode") not in MODES or ":" in name:  # A colon marks a secondary figure.
        return None
    if len(cells) < len(header.names):
        return figures.skip(number, name, CUT_SHORT)
    try:
        score = header.number(number, row["score"])
    except ValueError as error:
        return figures.skip(number, name, str(error))
    titled = zip(header.titles, cells, strict=False)
    params = {key[len(_PARAM) :]: cell for key, cell in titled if key.lower().startswith(_PARAM)}
    threads = whole_number(row["threads"])
    return add_row(figures, number, name, score, row["unit"], params, row["mode"], threads)
