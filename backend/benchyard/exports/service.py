"""Streams the selected results in one of the export formats."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from tempfile import SpooledTemporaryFile

from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.core.git import normal_branch
from benchyard.core.results import Result
from benchyard.core.spreadsheet import EXPORT_COLUMNS, csv_lines, result_row
from benchyard.core.text import parse_pairs
from benchyard.db.bulk import chunks
from benchyard.db.paging import Window
from benchyard.db.scope import project_id_of, project_of
from benchyard.db.transactions import release_connection
from benchyard.exports import reading
from benchyard.exports.acceptance import AcceptanceFacts
from benchyard.exports.commits import UnmeasuredCommits
from benchyard.exports.schemas import Export
from benchyard.fleet.nodes import find_node, visible_nodes
from benchyard.formats.babelstream_layout import lay_out
from benchyard.formats.blocks import BLOCK_SIZE
from benchyard.formats.json_lines import to_line, to_run_line
from benchyard.formats.result_spool import ResultSpool
from benchyard.jobs.run_filter import split_off_short_commit
from benchyard.results.filter import ResultFilter, only
from benchyard.results.hardware import class_id_called
from benchyard.results.loading import matching_ids, require_ids, result_page

_LINES_AT_ONCE = 200
_BYTES_IN_MEMORY = 5_000_000


def export(session: Session, request: Export) -> Iterator[bytes]:
    """The file's content in blocks. A bad request raises at once, before any block is read."""
    results = _filter(session, request)
    release_connection(session)  # The reply may have to wait for the client.
    return _blocks(session, _batches_of_lines(session, request, results))


def require_results(session: Session, request: Export) -> None:
    """Raises if the request is bad, or would give a file without results."""
    first = result_page(session, _filter(session, request), Window(limit=1), lambda id_, _: id_)
    # JSON Lines also describe a run that has no results.
    if not (first.items or (request.run_id and request.format == "jsonl")):
        raise NotFound("No result fits all of these fields.")


def _filter(session: Session, request: Export) -> ResultFilter:
    """Raises if the request names a series, run, import, class or node that does not exist."""
    import_ids = only(request.import_id)
    require_ids(session, request.series_id, request.run_id, import_ids or [])
    tags, commit_id = split_off_short_commit(session, parse_pairs(request.tag, "tag"))
    branch = request.branch and normal_branch(request.branch)
    is_default_branch = branch and branch == project_of(session).default_branch
    return ResultFilter(
        project_id=project_id_of(session),
        series_ids=request.series_id or None,
        run_ids=request.run_id or None,
        import_ids=import_ids,
        workloads=only(request.workload),
        names=only(request.name),
        backends=only(request.backend),
        runtimes=only(request.runtime),
        sources=only(request.source),
        hardware_ids=[class_id_called(session, request.hardware)] if request.hardware else None,
        node_ids=only(request.node and find_node(request.node, visible_nodes(session)).id),
        tags=tags,
        commit_ids=only(commit_id),
        branch=None if is_default_branch else branch,
        is_mainline=True if is_default_branch else None,
        since=request.since,
        before=request.before,
    )


def _blocks(session: Session, batches: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """Spools each batch, so that a slow client holds no connection and little memory."""
    for lines in batches:
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
            # A loop's variable would keep the last line, which can be 20 MB, in memory.
            deque(map(file.write, lines), maxlen=0)
            release_connection(session)
            file.seek(0)
            yield from iter(partial(file.read, BLOCK_SIZE), b"")


def _batches_of_lines(
    session: Session, request: Export, results: ResultFilter
) -> Iterator[Iterable[bytes]]:
    if request.format == "jsonl":
        commits, facts = UnmeasuredCommits(session), AcceptanceFacts(session)
        for ids in reading.whole_batches(session, matching_ids(session, results)):
            yield map(to_line, reading.whole_results(session, ids, commits, facts))
        yield map(to_run_line, facts.runs_without_results(results))
    elif request.format == "csv":
        yield [csv_lines([EXPORT_COLUMNS]).encode()]
        for batch in reading.summary_batches(session, matching_ids(session, results)):
            rows = (result_row(EXPORT_COLUMNS, result).values() for result in batch)
            yield (csv_lines(chunk).encode() for chunk in chunks(rows, _LINES_AT_ONCE))
    else:
        workloads = ["stream"] if request.workload in (None, "stream") else []
        stream_ids = matching_ids(session, replace(results, workloads=workloads))
        lines = lay_out(_spooled_results(session, stream_ids), request.format, request.units)
        yield from chunks(map(str.encode, lines), _LINES_AT_ONCE)


def _spooled_results(session: Session, ids: Sequence[int]) -> Iterator[Result]:
    """For a layout that may pause in the middle of a batch, when no query may be open."""
    for batch in reading.summary_batches(session, ids):
        spool = ResultSpool()
        for result in batch:
            spool.append(result, result.size)
        release_connection(session)
        yield from spool
