"""Reads posted forms into the API's own models, and turns refusals into errors beside fields."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError

from benchyard.core.errors import BadInput, UserError, as_bad_input

# The text of each field, by name. The values of ticked boxes are joined with commas.
Entries = Mapping[str, str]
Model = TypeVar("Model", bound=BaseModel)


async def posted_entries(request: Request) -> Entries:
    posted = await request.form(max_files=0)
    return {name: ",".join(map(str, posted.getlist(name))).strip() for name in posted}


Posted = Annotated[Entries, Depends(posted_entries)]


def validated(model: type[Model], /, **fields: Any) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise as_bad_input(error.errors()) from None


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


def redirect(path: str) -> RedirectResponse:
    """Redirects after a POST, and only within this site, since the path may come from a form."""
    is_local = re.fullmatch(r"/(\w[\w/.?&=%+,:#-]*)?", path, re.ASCII)
    return RedirectResponse(path if is_local else "/", 303)
