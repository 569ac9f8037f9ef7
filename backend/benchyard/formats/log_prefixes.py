"""Removes what terminals, CI services and launchers add to a program's lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from benchyard.formats.spool import Spool, SpoolFile

_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\(B)")
_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d{1,9})?"
_TIMESTAMP = re.compile(
    rf"^(?:\d{{4}}-\d\d-\d\dT{_CLOCK}Z"  # GitHub and Azure.
    rf"|\[(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}Z?\]:?|{_CLOCK}"  # Jenkins and TeamCity.
    r"|#\d{1,4} \d{1,6}\.\d{1,3}) ",  # docker build.
    re.M,
)
# `gh run view --log` puts the job and the step before the timestamp.
_STEP = re.compile(
    rf"^[^\t\n]{{1,200}}+\t[^\t\n]{{1,200}}+\t\ufeff?(?=[\d-]{{10}}T{_CLOCK}Z )", re.M
)
# A line's label is its MPI rank, as srun and mpirun write it, or a mark of quotation (> or #).
_LABEL = re.compile(
    r" {0,4}(\d{1,5}):(?: |$)|\[\d{1,5},(\d{1,5})\]<std(?:out|err)>:|[>#](?: |$)", re.M
)
# A single label may be part of a name, such as "01: parse", so it takes two lines in a row.
_TWO_LABELS = re.compile(rf"\n(?:{_LABEL.pattern})[^\n]*+\n++(?:{_LABEL.pattern})", re.M)
_LEADING_LABEL = re.compile(f"^(?:{_LABEL.pattern})", re.M)
_MAX_HELD_BYTES = 20_000_000


def without_colours(text: str) -> str:
    return _ESCAPE_CODE.sub("", text)


def without_timestamps(blocks: Iterable[str]) -> Iterator[str]:
    for lead, block in _with_leads(blocks):
        text = without_colours(lead + block)
        yield _TIMESTAMP.sub("", _STEP.sub("", text) if "\t" in text else text)[len(lead) :]


def has_labels(block: str) -> bool:
    return bool(_TWO_LABELS.search(f"\n{block}"))


def has_several_ranks(blocks: Iterable[str]) -> bool:
    ranks = (found[1] or found[2] for block in blocks for found in _LEADING_LABEL.finditer(block))
    numbered = filter(None, ranks)
    first = next(numbered, None)
    return any(rank != first for rank in numbered)


def without_labels(blocks: Iterable[str]) -> Iterator[str]:
    for lead, block in _with_leads(blocks):
        yield _LEADING_LABEL.sub("", lead + block)[len(lead) :]


def _with_leads(blocks: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs each block with a tab if it continues a line. The tab stops prefixes from matching."""
    lead = ""
    for block in blocks:
        yield lead, block
        lead = "" if block.endswith("\n") else "\t"


def grouped_by_rank(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Ranks write at the same time, so this puts each rank's lines together again."""
    labelled = ((number, line, _LABEL.match(line)) for number, line in lines)
    file = SpoolFile()
    for is_plain, stretch in groupby(labelled, key=lambda each: each[2] is None):
        if is_plain:
            yield from (each[:2] for each in stretch)
            continue
        of_rank: dict[str | None, Spool[tuple[int, str]]] = {}
        held = 0
        for number, line, found in stretch:
            assert found, "the stretch is of lines that have a label"
            if (rank := found[1] or found[2]) not in of_rank:
                of_rank[rank] = Spool(file)
            size = 200 + len(line)
            of_rank[rank].append((number, line[found.end() :]), size)
            if (held := held + size) > _MAX_HELD_BYTES:
                held = 0
                for spool in of_rank.values():
                    spool.flush()
        for spool in of_rank.values():
            yield from spool
