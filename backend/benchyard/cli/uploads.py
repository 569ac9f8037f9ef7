"""Finds and reads the files that `benchyard import` was given."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchyard.cli.output import note
from benchyard.core.errors import BadInput
from benchyard.core.results import MAX_NAME
from benchyard.formats.criterion_json import FOLDER_FILES
from benchyard.formats.parsed_file import MAX_FILE_BYTES, Upload, clean_text, refuse_oversized
from benchyard.formats.recognition import criterion_folders, is_known


def gather_uploads(paths: list[Path], refuse: Callable[[BadInput], None]) -> Iterator[list[Upload]]:
    """Yields the files of each import. In a folder, files of an unknown format are ignored."""
    named = [path for path in paths if not path.is_dir()]
    folders = [path for path in paths if path.is_dir()]
    inside = [file for folder in folders for file in _files_in(folder)]
    # Naming one of a Criterion benchmark's files imports the others beside it too.
    siblings = [
        sibling
        for path in named
        for name in FOLDER_FILES
        if path.name in FOLDER_FILES and (sibling := path.with_name(name)).is_file()
    ]
    criterion = criterion_folders(path.as_posix() for path in (*inside, *siblings))
    members = dict.fromkeys(Path(name) for files in criterion.values() for name in files.values())
    is_found = bool(members)
    if members:
        try:
            yield list(map(_load, members))
        except BadInput as error:
            refuse(error)
    ignored = []
    for path, is_named in (*((path, True) for path in named), *((path, False) for path in inside)):
        if path in members or (not is_named and path.name in FOLDER_FILES and members):
            continue
        try:
            upload = _load(path)
            if not (is_named or is_known(upload)):
                ignored.append(upload.name)
                continue
        except BadInput as error:
            refuse(error)
        else:
            yield [upload]
        is_found = True
    if ignored:
        first = ", ".join(ignored[:3]) + ", …" * (len(ignored) > 3)
        note(f"Ignored files of no known format: {len(ignored)} ({first})")
    if not is_found:
        refuse(BadInput.at(str(folders[0]), "has no file of a known format"))


def _files_in(folder: Path) -> list[Path]:
    """Includes hidden folders, since pytest-benchmark saves to one, but leaves out .git."""
    return sorted(path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())


def _load(path: Path) -> Upload:
    is_stdin = str(path) == "-"
    # All users of the server see the file's name, so the user's home folder is hidden.
    shown = "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path
    name = "standard input" if is_stdin else clean_text(shown.as_posix(), MAX_NAME)
    try:
        refuse_oversized(name, 0 if is_stdin else path.stat().st_size)
        with sys.stdin.buffer if is_stdin else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)  # A pipe does not tell its size.
    except OSError as error:
        raise BadInput.at(name, f"cannot be read: {error.strerror}") from None
    refuse_oversized(name, len(content))
    return Upload(name, content)
