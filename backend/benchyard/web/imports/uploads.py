"""Reads the files and the overrides of an import from a request."""

from collections.abc import AsyncIterator
from contextlib import closing
from typing import Annotated, Any, NamedTuple

from anyio.lowlevel import checkpoint
from fastapi import Depends, Query, Request
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from benchyard.core.errors import MAX_PROBLEMS, BadInput, Problem, as_bad_input
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, GitInfo, tags_with_git
from benchyard.core.text import parse_pairs, split_values
from benchyard.formats.blocks import BLOCK_SIZE, Content
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import MAX_FILE_BYTES, Upload
from benchyard.imports.originals import ContentFile

MAX_REQUEST_BYTES = MAX_FILE_BYTES + 1_000_000  # With room for the form around the file.
MAX_FILES = 10_000
_MAX_FIELD_BYTES = 500_000  # `git` may list a thousand ancestors.
_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"files": {"type": "array", "items": _FILE}}}
OPENAPI_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {"schema": _FORM},
        },
    }
}


class SentFiles(NamedTuple):
    """The overrides are validated on use, so that a page can show their errors itself."""

    uploads: list[Upload]
    fields: dict[str, str]
    tags: list[str]
    counters: list[str]

    @property
    def overrides(self) -> ImportOverrides:
        given = {name: text for name, text in self.fields.items() if text.strip()}
        git, tags, problems = _read_git(given.pop("git", None)), {}, []
        try:
            tags = parse_pairs(self.tags, "tag")
        except BadInput as error:
            problems += error.problems
        for name in (COMMIT_TAG, BRANCH_TAG):
            if (text := given.pop(name, "").strip()) and tags.setdefault(name, text) != text:
                problems.append(
                    Problem(name, f"differs from the tag {name}; give only one of them")
                )
        try:
            overrides = ImportOverrides.model_validate(
                given | {"tags": tags_with_git(tags, git), "git": git, "counter": self.counters}
            )
        except ValidationError as error:
            problems += as_bad_input(error.errors()).problems
        if problems:
            raise BadInput(problems)
        return overrides


def _read_git(text: str | None) -> GitInfo | None:
    try:
        return GitInfo.model_validate_json(text) if text else None
    except ValidationError as error:
        found = error.errors()[:MAX_PROBLEMS]
        raise as_bad_input([{**each, "loc": ("git", *each["loc"])} for each in found]) from None


async def _read_request(
    request: Request,
    hardware: Annotated[str, Query(description="The hardware, if the file does not name it.")] = "",
    date: Annotated[str, Query(description="The date, if the file does not give one.")] = "",
    backend: Annotated[str, Query(description="A label for the build or variant.")] = "",
    tag: Annotated[list[str], Query(description="KEY=VALUE")] = [],  # noqa: B006
    counter: Annotated[
        list[str], Query(description="A Google Benchmark counter to follow: NAME[:higher|lower]")
    ] = [],  # noqa: B006
    commit: Annotated[str, Query(description="The commit that was measured.")] = "",
    branch: Annotated[str, Query(description="The branch, unless it is the default one.")] = "",
    git: Annotated[
        str, Query(description="The commit as JSON, like `git` in a posted batch.")
    ] = "",
    name: Annotated[str, Query(description="The file name, if sent as the body.")] = "upload",
) -> AsyncIterator[SentFiles]:
    """The body is the file, or a form with files. A form's fields may replace the query."""
    fields = {"hardware": hardware, "date": date, "backend": backend}
    fields |= {"commit": commit, "branch": branch, "git": git}
    with closing(ContentFile()) as file:
        sent = SentFiles([], fields, list(tag), list(counter))
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            await _read_form(request, file, sent, name)
        else:
            sent.uploads.append(Upload(name, await body_of(request, file)))
        yield sent


async def body_of(request: Request, file: ContentFile) -> Content:
    async for piece in request.stream():
        file.write(piece)
        await checkpoint()  # The body is spooled, so reading it never lets other requests run.
    return file.end_content()


async def _read_form(request: Request, file: ContentFile, sent: SentFiles, name: str) -> None:
    async with request.form(max_files=MAX_FILES, max_part_size=_MAX_FIELD_BYTES) as form:
        for field, value in form.multi_items():
            if isinstance(value, UploadFile):
                if value.filename or value.size:  # An empty file input sends neither.
                    while piece := await value.read(BLOCK_SIZE):
                        file.write(piece)
                    sent.uploads.append(Upload(value.filename or name, file.end_content()))
            elif field in sent.fields:
                sent.fields[field] = value
            elif field == "project" and value.lower() not in (
                "",
                request.state.project.name.lower(),
            ):
                raise BadInput.at("project", "must be in the query, as in /imports?project=NAME")
            elif field == "tag":
                sent.tags.extend(filter(None, split_values(value)))
            elif field == "counter":
                sent.counters.extend(filter(None, split_values(value)))


Sent = Annotated[SentFiles, Depends(_read_request)]
