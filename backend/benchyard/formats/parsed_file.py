"""A parser's input, `File`, and its output, `ParsedFile`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchyard.core.errors import BadInput, quote
from benchyard.core.results import (
    MAX_FACTS,
    MAX_NAME,
    MAX_SAMPLES,
    MAX_VALUE,
    MIN_VALUE,
    Result,
    RunLabel,
    is_valid_value,
)
from benchyard.core.text import MAX_LABEL, is_printable
from benchyard.core.units import unit_of
from benchyard.formats import log_prefixes
from benchyard.formats.blocks import Content, split_lines, text_blocks
from benchyard.formats.gbench_counters import FollowedCounter
from benchyard.formats.result_spool import ResultSpool
from benchyard.formats.spool import BATCH_BYTES, Spool

MAX_FILE_BYTES = 64 * 2**20
MAX_EXPLAINED = 100  # The limit on a file's notes, and on the skipped rows that are listed.
MAX_HARDWARE = 1000  # The limit on different hardware names in one file.
# The two formats whose results are not identified by their place in one file.
CRITERION_FOLDER, EXPORT = "criterion-dir", "benchyard-jsonl"
CUT_SHORT = "the row is cut short"


class Upload(NamedTuple):
    name: str
    content: Content


@dataclass(slots=True)
class Skip:
    file: str
    line: int
    reason: str


def clean_text(text: object, limit: int = MAX_LABEL) -> str:
    """Shortens text from a file and replaces its control characters, so that it can be stored."""
    words = str(text)[:limit]
    if not is_printable(words):
        words = "".join(each if is_printable(each) else " " for each in words)
    return words.strip()


def as_facts(pairs: Mapping[str, object]) -> dict[str, str | None]:
    """Cleans the pairs, and keeps as many as a result's details or environment may hold."""
    facts: dict[str, str | None] = {}
    for key, value in pairs.items():
        name, text = clean_text(key), "" if value is None else clean_text(value)
        if name and text and len(facts) < MAX_FACTS:
            facts[name] = text
    return facts


def refuse_oversized(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_BYTES // 2**20} MiB"
        raise BadInput.at(name, f"is larger than the limit of {limit}; split it")


class File:
    def __init__(self, upload: Upload) -> None:
        self.name = clean_text(upload.name, MAX_NAME) or "upload"
        refuse_oversized(self.name, len(upload.content))
        self._blocks: Spool[str] = Spool()
        self._has_labels = False
        # The number of the line after the last line break. Any text on it may be cut short.
        self.unterminated_line = 1
        for block in log_prefixes.without_timestamps(text_blocks(upload.content)):
            self._blocks.append(block, BATCH_BYTES)
            self._has_labels = self._has_labels or log_prefixes.has_labels(block)
            self.unterminated_line += block.count("\n")

    def blocks(self) -> Iterator[str]:
        """The text without what terminals, CI services and launchers add to its lines."""
        return log_prefixes.without_labels(self._blocks) if self._has_labels else iter(self._blocks)

    def has_several_ranks(self) -> bool:
        """Whether a launcher labelled the lines of more than one MPI rank."""
        return self._has_labels and log_prefixes.has_several_ranks(self._blocks)

    def unstripped_lines(self) -> Iterator[tuple[int, str]]:
        numbered = self.labelled_lines()
        return log_prefixes.grouped_by_rank(numbered) if self._has_labels else numbered

    def labelled_lines(self) -> Iterator[tuple[int, str]]:
        """The lines with what looks like a label still on them, such as the # of a comment."""
        return enumerate(split_lines(self._blocks), 1)

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not empty, stripped and with their numbers."""
        for number, line in self.unstripped_lines():
            if line := line.strip():
                yield number, line

    def find(self, *texts: str) -> int | None:
        """The number of the first line that contains one of the texts."""
        line = 1
        for block in self.blocks():
            if places := [place for text in texts if (place := block.find(text)) >= 0]:
                return line + block.count("\n", 0, min(places))
            line += block.count("\n")
        return None

    def line_of(self, where: int | str) -> int:
        """`where` is a line's number already, or a JSON string to look for."""
        if isinstance(where, int):
            return where
        return self.find(*{json.dumps(where, ensure_ascii=flag) for flag in (False, True)}) or 1

    def last_line(self) -> int:
        """The number of the last line that is not empty, or 0."""
        return max((number for number, _ in self.lines()), default=0)

    def error(self, line: int, message: str) -> BadInput:
        return BadInput.at(f"{self.name}, line {line}", message)


@dataclass
class ParsedFile:
    """The results, skipped rows and notes of one file, or of one Criterion folder."""

    name: str
    uploads: list[Upload]
    format: str = ""
    results: ResultSpool = field(default_factory=ResultSpool)
    hardware_names: set[str | None] = field(default_factory=set)  # None if a result names none.
    backends: set[str] = field(default_factory=set)  # At most MAX_HARDWARE are kept.
    dated_count: int = 0
    names_commits: bool = False
    has_origins: bool = True  # Whether every result has one.
    invalid_count: int = 0
    skipped: list[Skip] = field(default_factory=list)  # The first MAX_EXPLAINED.
    skipped_count: int = 0
    notes: list[str] = field(default_factory=list)
    counters: Sequence[FollowedCounter] = ()  # The parser adds a result for each of these too.
    found_counters: set[str] = field(default_factory=set)
    runs_with_terms: list[RunLabel] = field(default_factory=list)  # Each has its `acceptance`.

    @property
    def needs_hardware(self) -> bool:
        return None in self.hardware_names

    @property
    def needs_date(self) -> bool:
        return self.dated_count < len(self.results)

    def add(self, file: File, where: int | str, result: Result) -> None:
        """Adds the result, or skips it if its name or one of its values is unusable."""
        name, times = result.name, result.seconds
        seconds = (times.min, times.median, times.mean, times.max, times.estimate)
        if "\ufffd" in name:
            raise file.error(file.line_of(where), "the text is not UTF-8; save it as UTF-8")
        if not (name.strip() and len(name) <= MAX_NAME and is_printable(name)):
            reason = f"a name takes 1 to {MAX_NAME} printable characters; got {quote(name)}"
            return self.skip(file, where, reason)
        figure: float | None = result.value
        if result.value <= MIN_VALUE and not (unit := unit_of(result.metric)).is_speed:
            figure = None if is_valid_value(unit, result.value) else figure  # A count may be 0.
        for value in (figure, *seconds, result.bytes_per_second, result.flops_per_second):
            if value is not None and not MIN_VALUE < value < MAX_VALUE:
                return self.skip(
                    file, where, f"{clean_text(name)}: {value:g} is not a valid measurement"
                )
        return self.add_validated(result)

    def add_validated(self, result: Result) -> None:
        """Adds a result that has been validated. Later changes to it may be lost."""
        self.hardware_names.add(result.hardware)
        if len(self.hardware_names) > MAX_HARDWARE:
            problem = f"names more than {MAX_HARDWARE:,} kinds of hardware; split it"
            raise BadInput.at(self.name, problem)
        if len(self.backends) < MAX_HARDWARE:
            self.backends.add(result.backend)
        self.dated_count += result.measured_at is not None
        self.names_commits |= bool(result.run and result.run.git)
        self.has_origins &= result.origin is not None
        self.invalid_count += not result.valid
        if result.samples and any(len(each.values) > MAX_SAMPLES for each in result.samples):
            result.samples = ()
            self.note(
                f"For a result with over {MAX_SAMPLES:,} samples, only the statistics are kept."
            )
        self.results.append(result, result.size)

    def note_acceptance(self, run: RunLabel) -> None:
        if run.acceptance:
            self.runs_with_terms.append(run)

    def skip(self, file: File, where: int | str, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MAX_EXPLAINED:
            self.skipped.append(Skip(file.name, file.line_of(where), clean_text(reason, MAX_NAME)))

    def note(self, text: str) -> None:
        if len(self.notes) < MAX_EXPLAINED and text not in self.notes:
            self.notes.append(text)


class LineParser(ABC):
    """A parser that reads a log line by line, and remembers the lines before."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        self.file, self.parsed = file, parsed

    @classmethod
    def parse(cls, file: File, parsed: ParsedFile) -> None:
        parser = cls(file, parsed)
        for number, line in file.lines():
            parser.read(number, line)
        parser.finish()

    @abstractmethod
    def read(self, number: int, line: str) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Adds the results of the run that has just ended."""

    def skip(self, line: int, reason: str) -> None:
        self.parsed.skip(self.file, line, reason)
