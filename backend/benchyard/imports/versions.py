"""Finds the imports of the same file, or of the same log when it was shorter or longer.

A result is its place in a file, together with what the user stated about that file. So results
can be the same only where the files' texts are: equal figures in another file count for nothing.
"""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.db import bulk
from benchyard.db.tables.imports import Import, ImportedFile
from benchyard.fleet.classes import class_titled
from benchyard.formats.fingerprints import Fingerprint, beginnings_of, is_version_of
from benchyard.formats.overrides import needs_date, needs_hardware
from benchyard.formats.parsed_file import CRITERION_FOLDER, EXPORT
from benchyard.imports import originals
from benchyard.imports.incoming import Incoming

_FILES = sa.select(
    *(getattr(ImportedFile, name) for name in Fingerprint._fields),
    *(ImportedFile.import_id, ImportedFile.name, Import.statement, Import.format),
).join(Import)
_WITH_DIGESTS = bulk.ForEach(ImportedFile.text_digest, _FILES.where)
_FILE_COUNTS = bulk.ForEach(
    ImportedFile.import_id,
    sa.select(ImportedFile.import_id, sa.func.count()).group_by(ImportedFile.import_id).where,
)


class Versions(NamedTuple):
    """How the earlier imports compare with the incoming file."""

    relation: Literal["same", "shorter", "longer", "overlapping"]
    import_ids: list[int]  # Only Criterion's folders can overlap several.
    is_stated_alike: bool = True


def stated(session: Session, incoming: Incoming) -> dict[str, Any]:
    """For `Import.statement`. The hardware's name and its class both count, as names can change."""
    statement, reading = incoming.statement, incoming.reading
    names = [statement.hardware] if statement.hardware and needs_hardware(reading) else []
    is_own_backend = reading.contents.backends == {statement.backend}
    return {
        "hardware": [digest(name.casefold()) for name in names],
        "hardware_ids": [found.id for name in names if (found := class_titled(session, name))],
        "date": statement.date and statement.date.astimezone(UTC).isoformat(),
        "backend": None if is_own_backend else statement.backend,
        "tags": statement.tags,
    }


def find_versions(session: Session, incoming: Incoming) -> list[Versions]:
    """The candidates, best first."""
    search = _Search(session, incoming)
    if incoming.reading.format == CRITERION_FOLDER:
        return [found] if (found := search.folders()) else []
    if found := search.same_file() or search.longer_file():
        return [found]
    return search.shorter_files()


class _Search:
    def __init__(self, session: Session, incoming: Incoming) -> None:
        self._session, self._incoming, self._reading = session, incoming, incoming.reading
        self._stated = stated(session, incoming)
        self._own = incoming.fingerprints[0]

    def same_file(self) -> Versions | None:
        files = self._files_with([self._own.text_digest])
        ids = [file.import_id for file in files if self._is_stated_alike(file.statement)]
        return Versions("same", [min(ids)]) if ids else None

    def longer_file(self) -> Versions | None:
        own = self._own
        query = _FILES.where(
            ImportedFile.text_size > own.text_size,
            sa.func.substr(ImportedFile.marks, 1, len(own.marks), type_=sa.LargeBinary)
            == own.marks,
            Import.format != CRITERION_FOLDER,
        )
        for file in self._session.execute(query.order_by(ImportedFile.text_size)).all():
            if self._is_stated_alike(file.statement) and self._is_beginning_of(file.import_id):
                return Versions("longer", [file.import_id])
        return None

    def shorter_files(self) -> list[Versions]:
        """The longest one, and the longest one with the same date and tags.

        A log of many runs may come with a new date or new tags each time that it has grown.
        """
        sizes = sa.select(ImportedFile.text_size).where(
            ImportedFile.text_size < self._own.text_size
        )
        if not (rising := sorted(self._session.scalars(sizes.distinct()))):
            return []
        *shorter, _ = beginnings_of(self._reading.uploads[0].content, rising)
        beginnings = {each.text_digest: each for each in shorter}
        candidates = [
            (file.text_size, self._is_stated_alike(file.statement), file.import_id)
            for file in self._files_with(list(beginnings))
            if is_version_of(beginnings[file.text_digest], Fingerprint(*file[:4]))
            and self._has_same_series(file.statement)
        ]
        alike = [each for each in candidates if each[1]]
        # An export's lines are known by their origins, whatever is stated.
        groups = [alike] if self._reading.format == EXPORT else [candidates, alike]
        best = dict.fromkeys(max(group) for group in groups if group)
        return [Versions("shorter", [import_id], is_alike) for _, is_alike, import_id in best]

    def folders(self) -> Versions | None:
        """A folder keeps the files of the benchmarks that did not run again."""
        digests = [each.text_digest for each in self._incoming.fingerprints]
        found: dict[int, list[Any]] = {}
        for file in _WITH_DIGESTS.run(self._session, set(digests)):
            if file.format == CRITERION_FOLDER and self._is_stated_alike(file.statement):
                found.setdefault(file.import_id, []).append(file)
        for import_id, count in sorted(_FILE_COUNTS.run(self._session, found)):
            theirs = sorted(file.text_digest for file in found[import_id])
            if count == len(digests) and theirs == sorted(digests):
                return Versions("same", [import_id])
        ids = [
            import_id
            for import_id, files in found.items()
            if any(file.name.endswith("estimates.json") for file in files)
        ]
        return Versions("overlapping", ids) if ids else None

    def _files_with(self, digests: list[str]) -> Iterator[Any]:
        files = _WITH_DIGESTS.run(self._session, digests).all()
        return (file for file in files if file.format != CRITERION_FOLDER)

    def _is_beginning_of(self, import_id: int) -> bool:
        with closing(originals.ContentFile()) as file:
            for part in originals.parts(self._session, import_id, 0):
                file.write(part)
            beginning = next(beginnings_of(file.end_content(), [self._own.text_size]))
        return is_version_of(beginning, self._own)

    def _is_stated_alike(self, earlier: dict[str, Any]) -> bool:
        """A statement counts only where the file is silent."""
        is_same_date = not needs_date(self._reading) or earlier["date"] == self._stated["date"]
        is_same_tags = earlier["tags"] == self._stated["tags"]
        return is_same_date and is_same_tags and self._has_same_series(earlier)

    def _has_same_series(self, earlier: dict[str, Any]) -> bool:
        now = self._stated
        is_same_hardware = not (now["hardware"] and earlier["hardware"]) or any(
            set(now[key]).intersection(earlier[key]) for key in ("hardware", "hardware_ids")
        )
        is_own_backend = (
            not now["backend"] and earlier["backend"] in self._reading.contents.backends
        )
        return is_same_hardware and (earlier["backend"] == now["backend"] or is_own_backend)
