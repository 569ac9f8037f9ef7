"""Reads posted forms into the API's own models, and turns refusals into errors beside fields."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, UserError, as_bad_input
from benchyard.web.templates import render

# The text of each field, by name. The values of ticked boxes are joined with commas.
Entries = Mapping[str, str]
Model = TypeVar("Model", bound=BaseModel)
_PLAINER = {"float_parsing": "must be a number", "int_parsing": "must be a whole number"}


async def posted_entries(request: Request) -> Entries:
    posted = await request.form(max_files=0)
    return {name: ",".join(map(str, posted.getlist(name))).strip() for name in posted}


Posted = Annotated[Entries, Depends(posted_entries)]


def validated(model: type[Model], /, **fields: Any) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        items = [dict(item, msg=_PLAINER.get(item["type"], item["msg"])) for item in error.errors()]
        raise as_bad_input(items) from None


def idempotency_key(entries: Entries) -> str | None:
    """It is the same if one page posts the same entries again, as after a double click."""
    return digest(dict(entries)) if entries.get("form_id") else None


def read_pair_limits(entries: Entries) -> dict[str, str]:
    """The fields of a `PairQuestion` that were filled in. A number may have its unit after it."""
    units = {"threshold": "%", "time": "s", "rounds": ""}
    texts = {name: entries.get(name, "").strip() for name in units}
    return {name: text.removesuffix(units[name]).strip() for name, text in texts.items() if text}


def field_errors(error: UserError | None, fields: Collection[str]) -> dict[str, str]:
    """The error's messages by field. A message for none of `fields` has the key "form"."""
    if not isinstance(error, BadInput):
        return {"form": str(error)} if error else {}
    errors: dict[str, str] = {}
    for path, message in error.problems:
        name = path.removeprefix("run.").removeprefix("params.").split(".")[0]
        if name in fields:
            errors.setdefault(name, message)
        else:
            errors.setdefault("form", message if path == "params" else f"{path}: {message}")
    return errors


@dataclass(frozen=True)
class PageForm:
    """The state of a page's form. If a POST is refused, its route shows the page again with it."""

    request: Request
    entries: Entries = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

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
