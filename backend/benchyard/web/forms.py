"""Reads posted forms into the API's own models, and turns refusals into errors beside fields."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Self, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Problem, UserError, as_bad_input
from benchyard.core.typed_numbers import without_separators
from benchyard.web.templates import render

# The text of each field, by name. The values of ticked boxes are joined with commas.
Entries = Mapping[str, str]
T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)
_NOT_A_NUMBER = ("float_parsing", "int_parsing")


async def posted_entries(request: Request) -> Entries:
    posted = await request.form(max_files=0)
    return {name: ",".join(map(str, posted.getlist(name))).strip() for name in posted}


Posted = Annotated[Entries, Depends(posted_entries)]


def validated(model: type[Model], /, **fields: Any) -> Model:
    """A field that takes a number may have thousands separators, as in 12,000."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        items = error.errors()
    unread = {str(item["loc"][0]) for item in items if item["type"] in _NOT_A_NUMBER}
    texts = {name: text for name in unread if isinstance(text := fields.get(name), str)}
    if (numbers := {name: without_separators(text) for name, text in texts.items()}) != texts:
        return validated(model, **fields | numbers)
    raise as_bad_input(items)


@contextmanager
def all_mistakes(
    session: Session, check: Callable[[Entries], object], entries: Entries, stand_ins: Entries
) -> Iterator[None]:
    """If the block refuses the entries, this adds the mistakes that it did not get to.

    Services stop at their first refusal. So each refused field gets its valid value from
    `stand_ins`, and `check` is called again. Whatever that writes is rolled back.
    """
    try:
        yield
    except BadInput as error:
        problems, newest = list(error.problems), error.problems
        replaced: dict[str, str] = {}
        while names := {_field_of(path, stand_ins) for path, _ in newest} & stand_ins.keys():
            replaced |= {name: stand_ins[name] for name in names}
            session.rollback()
            found = _problems_of(partial(check, {**entries, **replaced}))
            newest = [
                each
                for each in found
                if each not in problems and _field_of(each.field, stand_ins) not in replaced
            ]
            problems += newest
        session.rollback()
        raise BadInput(problems) from None


def _problems_of(check: Callable[[], object]) -> list[Problem]:
    try:
        check()
    except UserError as error:
        return error.problems if isinstance(error, BadInput) else []
    return []


def _field_of(path: str, fields: Collection[str]) -> str:
    """The form's field for a path in a request, such as `threads` for `run.params.threads`."""
    parts = path.split(".")
    inner = path.removeprefix("run.").removeprefix("params.").split(".")[0]
    return next((name for name in (path, "_".join(parts[:2]), parts[0]) if name in fields), inner)


def read_pair_limits(entries: Entries) -> dict[str, str]:
    """The fields of a `PairQuestion` that were filled in. A number may have its unit after it."""
    units = {"threshold": "%", "time": "s", "rounds": ""}
    texts = {name: entries.get(name, "").strip() for name in units}
    return {name: text.removesuffix(units[name]).strip() for name, text in texts.items() if text}


def field_errors(error: UserError | None, fields: Collection[str]) -> dict[str, str]:
    """The error's messages by field. A message for none of `fields` has the key "form"."""
    if not isinstance(error, BadInput):
        return {"form": str(error)} if error else {}
    messages: dict[str, list[str]] = {}
    for path, message in dict.fromkeys(error.problems):
        if (name := _field_of(path, fields)) in fields:
            messages.setdefault(name, []).append(message)
        else:
            text = message if path == "params" else f"{path}: {message}"
            messages.setdefault("form", []).append(text)
    return {name: ";\n".join(dict.fromkeys(texts)) for name, texts in messages.items()}


@dataclass(frozen=True)
class PageForm:
    """The state of a page's form. If a POST is refused, its route shows the page again with it."""

    request: Request
    entries: Entries = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def attempt(self, session: Session, act: Callable[[Entries], T], stand_ins: Entries) -> T:
        """Calls `act` with the entries. If it refuses them, the error has all their mistakes."""
        with all_mistakes(session, act, self.entries, stand_ins):
            return act(self.entries)

    def refused(self, error: UserError, *fields: str) -> Self:
        return replace(self, errors=field_errors(error, fields))

    def render(self, template: str, defaults: Mapping[str, str] = {}, **context: Any) -> Response:
        """The fields that were not posted show their `defaults`."""
        status, entries = 422 if self.errors else 200, {**defaults, **self.entries}
        return render(
            self.request, template, status, entries=entries, errors=self.errors, **context
        )


async def _blank_form(request: Request) -> PageForm:
    return PageForm(request)


async def _posted_form(request: Request, entries: Posted) -> PageForm:
    return PageForm(request, entries)


BlankForm = Annotated[PageForm, Depends(_blank_form)]
PostedForm = Annotated[PageForm, Depends(_posted_form)]


def redirect(path: str) -> RedirectResponse:
    """Redirects after a POST, and only within this site, since the path may come from a form."""
    is_local = re.fullmatch(r"/([\w?][\w/.?&=%+,:#*^~@()-]*)?", path, re.ASCII)
    return RedirectResponse(path if is_local else "/", 303)
