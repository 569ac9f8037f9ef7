"""BabelStream's `--csv` output, as it was printed or as a spreadsheet saved it again."""

import re
from dataclasses import replace

from benchyard.core.errors import quote
from benchyard.core.results import Times
from benchyard.core.units import bytes_in
from benchyard.formats import stream_runs
from benchyard.formats.babelstream import SOURCE, read_device
from benchyard.formats.dates import DATE_LINE
from benchyard.formats.memory_limits import forget_oldest
from benchyard.formats.numbers import BYTE_UNIT, decimal_mark_of_row, read_numbers, split_cells
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile, as_facts, clean_text
from benchyard.formats.stream_runs import DTYPES, FAILURE, KERNEL_NAMES, Row, Run, RunFacts

SIGNATURES = (r'per[_ ]sec[ "]{0,3}(?:[,;\t\n]|\Z)',)
_HEADER = re.compile(SIGNATURES[0], re.I)
_RATE = re.compile(rf"(max_)?({BYTE_UNIT})_per_sec")
_TIMES = ("min_runtime", "max_runtime", "avg_runtime", "runtime")
_COUNTS = ("n_elements", "sizeof", "num_times")
# Columns that people's scripts add. Any others may be mere notes, such as a date or a run's number.
_THREADS = ("threads", "num_threads", "n_threads", "nthreads", "omp_num_threads")
_SETTINGS = ("backend", "implementation", "model", "variant", "compiler", "flags", "device", "gpu")
_GROUPED_COUNT = re.compile(r"[1-9]\d{0,2}([., \u202f']\d{3}){1,4}")


class _Header:
    """Says in which column of a row each thing is."""

    def __init__(self, delimiter: str, names: list[str], rate: re.Match[str]) -> None:
        columns = {name: index for index, name in enumerate(names) if name}
        self.delimiter, self.function = delimiter, columns.pop("function")
        self.measured = {"rate": columns.pop(rate[0])}
        self.measured |= {name: columns.pop(name) for name in _TIMES if name in columns}
        self.counts = {name: columns.pop(name) for name in _COUNTS if name in columns}
        self.others = columns  # Columns that people's scripts add.
        self.width = 1 + max(self.function, *self.measured.values(), *self.counts.values())
        # With those beyond `width`, these columns tell the rows of different runs apart.
        self.run_columns = [*self.counts.values(), *(i for i in columns.values() if i < self.width)]
        self.unit_bytes, self.is_mean_rate = bytes_in(rate[2]) or 1, not rate[1]


def _read_header(file: File, number: int, line: str) -> _Header | None:
    """Returns None for the table of phases, which version 5.0 prints first."""
    delimiter = max(",;\t", key=line.count)
    names = [cell.lower().replace(" ", "_") for cell in split_cells(line, delimiter)]
    rate = next(filter(None, map(_RATE.fullmatch, names)), None)
    if "phase" in names or rate is None:
        return None
    if "function" not in names:
        raise file.error(number, "the header has no column 'function'")
    return _Header(delimiter, names, rate)


def _count(text: str) -> int:
    digits = re.sub(r"\D", "", text) if _GROUPED_COUNT.fullmatch(text) else text.replace(",", ".")
    try:
        if 1 <= (count := float(digits)) < 2**48 and count.is_integer():
            return int(count)
    except ValueError:
        pass
    raise ValueError(f"{quote(text)} is not a whole number")


class _Table:
    """One header may cover many runs. A repeated kernel starts the next run."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        self.file, self.parsed = file, parsed
        self.header: _Header | None = None
        self.context = RunFacts(SOURCE)
        self.rows: dict[str, tuple[Run, Row]] = {}
        self.runs: dict[tuple[str, ...], tuple[Run, int | None]] = {}  # With their repeats.
        self.first_settings: dict[str, str | None] = {}
        self.failures: list[str] = []
        self.next_failures: list[str] = []

    def read(self, number: int, line: str) -> None:
        header = self.header
        cells = split_cells(line, header.delimiter) if header else []
        kernel = cells[header.function] if header and len(cells) > header.function else ""
        if header and (name := KERNEL_NAMES.get(kernel.lower())):
            if name in self.rows or not self.rows:
                self.finish()
                self.failures, self.next_failures = self.next_failures, []
            try:
                self.rows[name] = self._row(header, number, name, cells)
            except ValueError as error:
                self.parsed.skip(self.file, number, f"{name}: {error}")
            return
        self.runs = {}  # Any other line may change the date or the device.
        if _HEADER.search(line):
            self.finish()
            self.header = _read_header(self.file, number, line)
        elif FAILURE.search(line):
            stream_runs.note_failure(self.next_failures, line)
        elif found := DATE_LINE.fullmatch(line.strip()):
            self.context.date = found[1]
        elif read_device(self.context, line.strip(' \t,;"')):
            pass
        elif header and stream_runs.is_cut_kernel_name(self.file, number, line):
            self.parsed.skip(self.file, number, CUT_SHORT)
        elif header and len(cells) >= header.width and cells[header.measured["rate"]][:1].isdigit():
            self.parsed.skip(self.file, number, f"Benchyard has no kernel like {quote(kernel)}")

    def _row(self, header: _Header, number: int, name: str, cells: list[str]) -> tuple[Run, Row]:
        if len(cells) < header.width:
            raise ValueError(CUT_SHORT)
        if header.delimiter == "," and any(cells[header.width + len(header.others) :]):
            raise ValueError(stream_runs.TOO_MANY_CELLS)
        values = [cells[index] for index in header.measured.values()]
        is_as_printed = header.delimiter == "," and "," not in "".join(values)
        mark = "." if is_as_printed else decimal_mark_of_row(self.file, number, values)
        printed = dict(zip(header.measured, read_numbers(values, mark), strict=True))
        # A time that was rounded to zero is unknown.
        shortest, longest, mean, total = [printed.get(column) or None for column in _TIMES]
        run_key = (*[cells[index] for index in header.run_columns], *cells[header.width :])
        if run_key not in self.runs:
            forget_oldest(self.runs)
            facts = self._facts(header, cells)
            self.runs[run_key] = Run(self.file, self.parsed, facts), facts.repeats
        run, repeats = self.runs[run_key]
        if total and repeats:
            mean = total / repeats
        may_be_cut = number == self.file.unterminated_line and "avg_runtime" in printed
        if may_be_cut and shortest and (mean or 0) < shortest:
            raise ValueError(CUT_SHORT)
        times = Times(shortest, None, mean, longest)
        return run, Row(number, name, printed["rate"] * header.unit_bytes, times)

    def _facts(self, header: _Header, cells: list[str]) -> RunFacts:
        counts = {key: _count(cells[index]) for key, index in header.counts.items() if cells[index]}
        if counts.get("sizeof", 8) not in DTYPES:
            raise ValueError(
                f"elements of {counts['sizeof']} bytes are neither float32 nor float64"
            )
        others = {key: cells[index] for key, index in header.others.items() if index < len(cells)}
        if details := as_facts(others):
            kept = f"Other columns ({', '.join(details)}) are kept as details."
            if unknown := [key for key in details if key not in (*_THREADS, *_SETTINGS)]:
                kept += f" Rows that differ only in {', '.join(unknown)} share a series."
            self.parsed.note(kept)
        threads = next((others[key] for key in _THREADS if others.get(key)), "")
        changed = [
            f"{key}={details[key]}"
            for key in _SETTINGS
            if key in details and self.first_settings.setdefault(key, details[key]) != details[key]
        ]
        return replace(
            self.context,
            backend=clean_text(" ".join([self.context.backend, *changed])),
            threads=int(threads) if re.fullmatch(r"[0-3]?[0-9]{1,3}", threads) else None,
            item_bytes=counts.get("sizeof"),
            elements=counts.get("n_elements"),
            repeats=counts.get("num_times"),
            is_mean_rate=header.is_mean_rate,
            details=details,
        )

    def finish(self) -> None:
        for run, row in self.rows.values():
            run.add(row, self.failures)
        self.rows = {}


def parse(file: File, parsed: ParsedFile) -> None:
    table = _Table(file, parsed)
    # Lines are not stripped, because a leading tab may end an empty first cell.
    for number, line in file.unstripped_lines():
        if line:
            table.read(number, line)
    # Standard error may have been put after standard output.
    table.failures += table.next_failures
    table.finish()
