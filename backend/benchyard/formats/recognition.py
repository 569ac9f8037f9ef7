"""Tells formats apart by their content, and reads files with the parsers that fit."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from benchyard.core.errors import BadInput
from benchyard.formats import (
    asv,
    babelstream,
    babelstream_csv,
    criterion_bencher,
    criterion_console,
    criterion_json,
    fio_console,
    fio_json,
    gbench_console,
    gbench_csv,
    gbench_json,
    go_bench,
    hpl,
    hyperfine,
    jmh_console,
    jmh_csv,
    jmh_json,
    json_lines,
    mccalpin,
    nccl,
    nvbench,
    osu,
    plain_table,
    pyperf,
    pytest_benchmark,
)
from benchyard.formats.criterion_json import FOLDER_FILES
from benchyard.formats.gbench_counters import FollowedCounter
from benchyard.formats.parsed_file import (
    CRITERION_FOLDER,
    EXPORT,
    File,
    ParsedFile,
    Upload,
    clean_text,
)
from benchyard.formats.result_spool import ResultSpool
from benchyard.formats.spool import SpoolFile

_KNOWN_FORMATS = (
    "BabelStream, STREAM, HPL, nccl-tests, OSU, fio, Google Benchmark, Criterion, go test, JMH, "
    "the JSON of NVBench, hyperfine, pytest-benchmark, pyperf and asv, "
    "a table of name, value and unit, and Benchyard's JSON Lines"
)
_NON_JSON_LINE = re.compile(r'\n[ \t]*+[^\n"{}[\]\d-]')  # A line that starts with a word.
_OVERLAP = 1000  # Characters shared by neighbouring blocks, since a signature may span two.
_MAX_NOTES = 10_000  # The limit on notes and skipped rows for all files of a request.
# What shows that a file is another output of a known tool, and what to do about it.
_OTHER_OUTPUTS = {
    "command,mean,stddev": "hyperfine's CSV hides failed commands; use --export-json",
    "Time (mean ": "hyperfine's console output is not read; use --export-json",
    "Mean +- std dev": "pyperf's console output is not read; use --output FILE.json",
    "# Benchmark Results": "NVBench's Markdown is not read; use --json FILE",
    "Benchmark,Device,Device Name": "NVBench's CSV is not read; use --json FILE",
    '"bus_bw"': "the JSON of nccl-tests is not read; import its console output",
    "3;fio-": "fio's terse output is not read; use --output-format=json",
    '"param_names"': "asv's benchmarks.json holds no results; import the folder that it is in",
    "measured_at,series_id,": "an export in CSV cannot be imported; export it as JSON Lines",
}


class Format(NamedTuple):
    name: str
    # Patterns in lower case. Each starts with plain text, for which `re` searches far faster.
    signatures: tuple[str, ...]
    parse: Callable[[File, ParsedFile], None]

    def fits(self, lowered: str) -> bool:
        return any(re.search(signature, lowered) for signature in self.signatures)


_EXPORT = Format(EXPORT, json_lines.SIGNATURES, json_lines.parse)
_TABLE = Format("table", (), plain_table.parse)  # It is tried if no other format has results.
# Only the first of these formats that fits is used, since their parsers take any document.
_RIVAL_JSON_FORMATS = [
    Format("cargo-criterion-json", criterion_json.SIGNATURES, criterion_json.parse),
    Format("pytest-benchmark", pytest_benchmark.SIGNATURES, pytest_benchmark.parse),
    Format("gbench-json", gbench_json.SIGNATURES, gbench_json.parse),
]
_JSON_FORMATS = [
    *_RIVAL_JSON_FORMATS,
    Format("asv", asv.SIGNATURES, asv.parse),
    Format("fio-json", fio_json.SIGNATURES, fio_json.parse),
    Format("hyperfine", hyperfine.SIGNATURES, hyperfine.parse),
    Format("jmh-json", jmh_json.SIGNATURES, jmh_json.parse),
    Format("nvbench", nvbench.SIGNATURES, nvbench.parse),
    Format("pyperf", pyperf.SIGNATURES, pyperf.parse),
]
# Beside a tool's JSON, its console output is not read, because it has the same results again.
_CONSOLE_FORMAT_OF = {
    "cargo-criterion-json": "criterion-console",
    "gbench-json": "gbench-console",
    "fio-json": "fio-console",
    "jmh-json": "jmh-console",
}
# Every one of these that fits is used, since one job script may run several tools.
_TEXT_FORMATS = [
    Format("babelstream-text", babelstream.SIGNATURES, babelstream.Parser.parse),
    Format("babelstream-csv", babelstream_csv.SIGNATURES, babelstream_csv.parse),
    Format("stream", mccalpin.SIGNATURES, mccalpin.Parser.parse),
    Format("gbench-console", gbench_console.SIGNATURES, gbench_console.Parser.parse),
    Format("criterion-console", criterion_console.SIGNATURES, criterion_console.parse),
    Format("criterion-bencher", criterion_bencher.SIGNATURES, criterion_bencher.parse),
    Format("fio-console", fio_console.SIGNATURES, fio_console.Parser.parse),
    Format("jmh-console", jmh_console.SIGNATURES, jmh_console.Parser.parse),
    Format("jmh-csv", jmh_csv.SIGNATURES, jmh_csv.parse),
    Format("gbench-csv", gbench_csv.SIGNATURES, gbench_csv.parse),
    Format("go-bench", go_bench.SIGNATURES, go_bench.Parser.parse),
    Format("hpl", hpl.SIGNATURES, hpl.Parser.parse),
    Format("nccl-tests", nccl.SIGNATURES, nccl.Parser.parse),
    Format("osu", osu.SIGNATURES, osu.Parser.parse),
]


def _formats_of(file: File) -> list[Format]:
    fitting: set[Format] = set()
    has_text, tail = False, "\n"
    for block in file.blocks():
        lowered = tail + block.lower()
        tail = lowered[-_OVERLAP:]
        if _EXPORT.fits(lowered):
            return [_EXPORT]
        fitting |= {each for each in set(_JSON_FORMATS) - fitting if each.fits(lowered)}
        # Text formats are not looked for in a block that is JSON and nothing else.
        is_text = bool(_NON_JSON_LINE.search(lowered))
        has_text |= is_text
        if is_text or fitting.isdisjoint(_JSON_FORMATS):
            fitting |= {each for each in set(_TEXT_FORMATS) - fitting if each.fits(lowered)}
    outranked = [each for each in _RIVAL_JSON_FORMATS if each in fitting][1:]
    found = [each for each in _JSON_FORMATS if each in fitting and each not in outranked]
    if found and not has_text:
        return found
    replaced = [_CONSOLE_FORMAT_OF.get(each.name) for each in found]
    return found + [each for each in _TEXT_FORMATS if each in fitting and each.name not in replaced]


def _read_file(
    upload: Upload, spool_file: SpoolFile, counters: Sequence[FollowedCounter]
) -> ParsedFile:
    file = File(upload)
    formats = _formats_of(file)
    parsed = ParsedFile(file.name, [upload], results=ResultSpool(spool_file), counters=counters)
    formats_with_results = []
    for each in (*formats, _TABLE):
        if each is _TABLE and parsed.results:
            break
        before = len(parsed.results)
        each.parse(file, parsed)
        formats_with_results += [each.name] * (len(parsed.results) > before)
    parsed.format = "+".join(formats_with_results)
    if parsed.runs_with_terms and not parsed.results:  # A node that could measure nothing.
        parsed.format = EXPORT
        return parsed
    if not parsed.results and not parsed.skipped:
        for header, advice in _OTHER_OUTPUTS.items():
            if line := file.find(header):
                raise file.error(line, advice)
        if not formats:
            raise file.error(1, _why_unknown(file, upload))
        problem = f"no results: it starts as {formats[0].name}, but has no rows or is cut short"
        raise file.error(file.last_line(), problem)
    return _require_results(parsed)


def _why_unknown(file: File, upload: Upload) -> str:
    if upload.content[:2] in (b"\x1f\x8b", b"PK"):
        return "unknown format: it is compressed or a workbook; unpack it, or save it as CSV"
    if not file.last_line():
        return "no results: the file is empty"
    if file.find('"point_estimate"', '"directory_name"'):
        return "Criterion needs benchmark.json and estimates.json together; import their folder"
    if file.find("\0"):
        return "unknown format: it is binary, or UTF-16 without a byte-order mark; save it as UTF-8"
    return f"unknown format, or cut short before its results; Benchyard reads {_KNOWN_FORMATS}"


def _require_results(parsed: ParsedFile) -> ParsedFile:
    if parsed.results:
        parsed.results.flush()
        return parsed
    first, others = parsed.skipped[0], parsed.skipped_count - 1
    more = f" ({others} more skipped)" if others else ""
    raise BadInput.at(f"{first.file}, line {first.line}", f"no results: {first.reason}{more}")


def criterion_folders(names: Iterable[str]) -> dict[PurePosixPath, dict[str, str]]:
    """The folders that hold a benchmark's latest results, and the paths of their files.

    `base` and named baselines beside `new` are left out: they are undated copies of earlier runs.
    """
    folders: dict[PurePosixPath, dict[str, str]] = defaultdict(dict)
    for name in names:
        if (path := PurePosixPath(name)).name in FOLDER_FILES:
            folders[path.parent][path.name] = name
    whole = {path: files for path, files in folders.items() if files.keys() >= {*FOLDER_FILES[:2]}}
    return {
        path: files
        for path, files in sorted(whole.items())
        if path.name == "new" or path.parent / "new" not in whole
    }


def read_uploads(
    uploads: list[Upload], counters: Sequence[FollowedCounter] = ()
) -> list[ParsedFile]:
    """Parses each file by itself, but all of Criterion's folders together as one."""
    by_name = {upload.name: upload for upload in uploads}
    parsed_files, spool_file = [], SpoolFile()
    folders = criterion_folders(by_name)
    if folders:
        members = [by_name[name] for files in folders.values() for name in files.values()]
        parsed = ParsedFile(_common_folder(list(folders)), members, CRITERION_FOLDER)
        for files in folders.values():
            opened = {base: File(by_name[name]) for base, name in files.items()}
            criterion_json.parse_folder(opened, parsed)
        parsed_files.append(_require_results(parsed))
    max_notes = max(2, _MAX_NOTES // max(1, len(uploads)))
    for upload in uploads:
        # The rest of a Criterion folder is reports, charts and earlier runs.
        if folders and (PurePosixPath(upload.name).name in FOLDER_FILES or not is_known(upload)):
            continue
        if (
            len(uploads) > 1
            and PurePosixPath(upload.name).name in asv.OTHER_FILES
            and not is_known(upload)
        ):
            continue
        parsed = _read_file(upload, spool_file, counters)
        del parsed.skipped[max_notes:], parsed.notes[max_notes:]
        parsed_files.append(parsed)
    return parsed_files or [_read_file(upload, spool_file, counters) for upload in uploads[:1]]


def is_known(upload: Upload) -> bool:
    file = File(upload)
    return bool(_formats_of(file)) or plain_table.fits(file)


def _common_folder(folders: list[PurePosixPath]) -> str:
    levels = zip(*(folder.parts for folder in folders), strict=False)
    shared = takewhile(lambda parts: len(set(parts)) == 1, levels)
    return clean_text(PurePosixPath(*(parts[0] for parts in shared))).strip(".") or "criterion"
