"""Matches a file with an earlier import of it, or of the same log when it was shorter or longer.

A result is identified by its position in a file, together with the overrides that the user gave.
So two results can be the same only where their files' texts are, whatever their values.
"""

from collections.abc import Hashable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.results import Result
from benchyard.db import bulk
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.imports import Import, ImportedFile
from benchyard.fleet.classes import class_titled
from benchyard.formats.fingerprints import Fingerprint, beginnings_of, is_version_of
from benchyard.formats.gbench_counters import is_counter
from benchyard.formats.parsed_file import CRITERION_FOLDER
from benchyard.imports import originals
from benchyard.imports.incoming import IncomingFile
from benchyard.results.import_queries import results_by_id, results_in_file

_MAX_PRUNED_TO_TRY = 20
_FILES = (
    sa.select(
        *(getattr(ImportedFile, name) for name in Fingerprint._fields),
        *(ImportedFile.import_id, ImportedFile.name, Import.format),
        Import.overrides.label("overrides"),
    )
    .join(Import)
    .where(Import.project_id == sa.bindparam("project_id"))
)
_WITH_DIGESTS = bulk.ForEach(ImportedFile.text_digest, _FILES)
_FILE_COUNTS = bulk.ForEach(
    ImportedFile.import_id,
    sa.select(ImportedFile.import_id, sa.func.count()).group_by(ImportedFile.import_id),
)


@dataclass
class EarlierVersion:
    # How the earlier file compares with the incoming one. Only Criterion's folders can overlap.
    relation: Literal["none", "same", "shorter", "longer", "overlapping"]
    import_ids: list[int]  # There are several only if they overlap.
    has_same_overrides: bool = True
    # Its original was pruned, so only the digests of most of the text could be compared.
    is_pruned: bool = False
    # These two are set once the results are matched.
    has_changed_results: bool = False  # The incoming file lacks or alters some of its results.
    continued_run_id: int | None = None  # Its last run, if the incoming file completes that run.


def overrides_json(session: Session, file: IncomingFile) -> dict[str, Any]:
    """For `Import.overrides`. Hardware is recorded by name and by class, since names can change."""
    overrides, parsed = file.overrides, file.parsed
    names = [overrides.hardware] if overrides.hardware and parsed.needs_hardware else []
    is_own_backend = parsed.backends == {overrides.backend}
    return {
        "hardware": [digest(name.casefold()) for name in names],
        "hardware_ids": [found.id for name in names if (found := class_titled(session, name))],
        "date": overrides.date and overrides.date.astimezone(UTC).isoformat(),
        "backend": None if is_own_backend else overrides.backend,
        "tags": overrides.tags,
    }


def match_earlier_version(session: Session, file: IncomingFile) -> EarlierVersion:
    """Returns the version that the file's results were matched with."""
    for earlier in _VersionSearch(session, file).candidates():
        _match_results(session, file, earlier)
        if earlier.is_pruned and (earlier.has_changed_results or _has_unmatched(file)):
            file.matches.clear()
            continue
        if earlier.relation != "shorter" or file.is_export:
            return earlier
        last_run_id = session.get_one(Import, earlier.import_ids[0]).run_id
        repeats_last_run, has_several_runs = _inspect_new_part(session, file, last_run_id)
        if earlier.has_same_overrides:
            earlier.continued_run_id = None if repeats_last_run else last_run_id
            return earlier
        # Only a log of several runs may come with a new date or new tags. Any other file may be
        # that of another commit, with equal values and one more benchmark.
        if has_several_runs:
            return earlier
        file.matches.clear()
    return EarlierVersion("none", [])


def import_with_same_text(session: Session, file: IncomingFile) -> int | None:
    """The first import of this very file, whatever the overrides were."""
    files = _VersionSearch(session, file).files_with([file.fingerprints[0].text_digest])
    return min((each.import_id for each in files), default=None)


def _match_results(session: Session, file: IncomingFile, earlier: EarlierVersion) -> None:
    """The files start alike, so the first result of a name is the first stored one of that name.

    Values are compared too, since 0.1.0 parsed some rows differently, and dropped some.
    """
    matches = file.matches

    def unmatched_rows() -> Iterator[Any]:
        for import_id in earlier.import_ids:
            rows = results_in_file(session, import_id)
            yield from (row for row in rows if not (matches.count and matches.is_matched(row.id)))

    matches.add_candidates((tuple(row[1:]), row.id, "shared") for row in unmatched_rows())
    for position, result in file.unmatched():
        matches.match(position, (result.source, result.name, result.value, result.valid))
    if earlier.relation == "overlapping" or not _has_unmatched(file):
        return
    if matches.add_candidates(((r.source, r.name), r.id, "changed") for r in unmatched_rows()):
        earlier.has_changed_results = True
        for position, result in file.unmatched():
            matches.match(position, (result.source, result.name))


def _has_unmatched(file: IncomingFile) -> bool:
    """Counters are not counted, because one file may be imported with and without them."""
    if file.is_all_matched:
        return False
    return not (file.parsed.counters and all(is_counter(each) for _, each in file.unmatched()))


def _inspect_new_part(
    session: Session, file: IncomingFile, last_run_id: int | None
) -> tuple[bool, bool]:
    """Whether a grown log repeats a benchmark of its last run, and whether it has several runs."""
    has_several_runs = False
    latest: datetime | None = None
    for batch in file.batches():
        known = {match.result_id: result for _, result, match in batch if match}
        for row in results_by_id(session, known):
            result = known[row.id]
            if row.run_id == last_run_id:
                file.matches.mark_seen(_benchmark(result))
            else:
                has_several_runs = True
            if result.measured_at:
                latest = max(result.measured_at, latest or result.measured_at)
    for _, result in file.unmatched():
        if file.matches.has_seen(_benchmark(result)):
            return True, True
        has_several_runs |= bool(latest and result.measured_at and result.measured_at > latest)
    return False, has_several_runs


def _benchmark(result: Result) -> Hashable:
    return result.source, result.name, repr(result.params), result.backend, result.device


class _VersionSearch:
    def __init__(self, session: Session, incoming: IncomingFile) -> None:
        self._session, self._incoming, self._parsed = session, incoming, incoming.parsed
        self._overrides = overrides_json(session, incoming)
        self._fingerprint = incoming.fingerprints[0]
        self._project = {"project_id": project_id_of(session)}

    def candidates(self) -> list[EarlierVersion]:
        """The imports that may be earlier versions of this file, the most likely first."""
        if self._parsed.format == CRITERION_FOLDER:
            return self._folders()
        if same := self._same_file():
            return same
        longer = self._longer_files()
        return longer if longer and not longer[0].is_pruned else longer + self._shorter_files()

    def _same_file(self) -> list[EarlierVersion]:
        files = self.files_with([self._fingerprint.text_digest])
        ids = [file.import_id for file in files if self._has_same_overrides(file.overrides)]
        return [EarlierVersion("same", [min(ids)])] if ids else []

    def _longer_files(self) -> list[EarlierVersion]:
        """The shortest one, or else the few whose originals are no longer there to compare."""
        own = self._fingerprint
        marks = sa.func.substr(ImportedFile.marks, 1, len(own.marks), type_=sa.LargeBinary)
        query = _FILES.where(ImportedFile.text_size > own.text_size, marks == own.marks)
        query = query.where(Import.format != CRITERION_FOLDER)
        pruned = []
        query = query.order_by(ImportedFile.text_size)
        for file in self._session.execute(query, self._project).all():
            if not self._has_same_overrides(file.overrides):
                continue
            if originals.is_pruned(self._session, file.import_id):
                pruned.append(EarlierVersion("longer", [file.import_id], is_pruned=True))
            elif self._is_beginning_of(file.import_id):
                return [EarlierVersion("longer", [file.import_id])]
        # An export's lines have been matched by their origins already.
        return [] if self._incoming.is_export else pruned[:_MAX_PRUNED_TO_TRY]

    def _shorter_files(self) -> list[EarlierVersion]:
        """The longest one, and the longest one with the same date and tags.

        A log of many runs may come with a new date or new tags each time that it has grown.
        """
        size = ImportedFile.text_size
        sizes = sa.select(size).join(Import).where(in_project(self._session, Import))
        sizes = sizes.where(size < self._fingerprint.text_size).distinct()
        if not (ascending := sorted(self._session.scalars(sizes))):
            return []
        *shorter, _ = beginnings_of(self._parsed.uploads[0].content, ascending)
        beginnings = {each.text_digest: each for each in shorter}
        candidates = [
            (file.text_size, self._has_same_overrides(file.overrides), file.import_id)
            for file in self.files_with(list(beginnings))
            if is_version_of(beginnings[file.text_digest], Fingerprint(*file[:4]))
            and self._has_same_series(file.overrides)
        ]
        alike = [each for each in candidates if each[1]]  # Those with the same overrides.
        # An export's lines are matched by their origins, whatever the overrides.
        groups = [alike] if self._incoming.is_export else [candidates, alike]
        best = dict.fromkeys(max(group) for group in groups if group)
        return [EarlierVersion("shorter", [import_id], is_alike) for _, is_alike, import_id in best]

    def _folders(self) -> list[EarlierVersion]:
        """A Criterion folder keeps the files of the benchmarks that did not run again."""
        digests = [each.text_digest for each in self._incoming.fingerprints]
        found: dict[int, list[Any]] = {}  # The files in common, by import.
        for file in _WITH_DIGESTS.run(self._session, set(digests), **self._project):
            if file.format == CRITERION_FOLDER and self._has_same_overrides(file.overrides):
                found.setdefault(file.import_id, []).append(file)
        for import_id, count in sorted(_FILE_COUNTS.run(self._session, found)):
            theirs = sorted(file.text_digest for file in found[import_id])
            if count == len(digests) and theirs == sorted(digests):
                return [EarlierVersion("same", [import_id])]
        ids = [
            import_id
            for import_id, files in found.items()
            if any(file.name.endswith("estimates.json") for file in files)
        ]
        return [EarlierVersion("overlapping", ids)] if ids else []

    def files_with(self, digests: list[str]) -> Iterator[Any]:
        files = _WITH_DIGESTS.run(self._session, digests, **self._project).all()
        return (file for file in files if file.format != CRITERION_FOLDER)

    def _is_beginning_of(self, import_id: int) -> bool:
        with closing(originals.ContentFile()) as file:
            for part in originals.parts(self._session, import_id, 0):
                file.write(part)
            beginning = next(beginnings_of(file.end_content(), [self._fingerprint.text_size]))
        return is_version_of(beginning, self._fingerprint)

    def _has_same_overrides(self, earlier: dict[str, Any]) -> bool:
        """An override is ignored where the file gives the value itself."""
        is_same_date = not self._parsed.needs_date or earlier["date"] == self._overrides["date"]
        is_same_tags = earlier["tags"] == self._overrides["tags"]
        return is_same_date and is_same_tags and self._has_same_series(earlier)

    def _has_same_series(self, earlier: dict[str, Any]) -> bool:
        given = self._overrides
        is_same_hardware = not (given["hardware"] and earlier["hardware"]) or any(
            set(given[key]).intersection(earlier[key]) for key in ("hardware", "hardware_ids")
        )
        own_backends = self._parsed.backends
        is_own_backend = not given["backend"] and earlier["backend"] in own_backends
        return is_same_hardware and (earlier["backend"] == given["backend"] or is_own_backend)
