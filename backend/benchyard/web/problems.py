"""Turns errors into RFC 9457 problem details for the API, and into pages for browsers."""

import logging
import re
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from benchyard.core import errors
from benchyard.core.suites import MAX_NESTING
from benchyard.db.write_health import write_fault
from benchyard.web.context import API_PREFIX
from benchyard.web.templates import render

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_JSON_PATHS = (API_PREFIX, "/healthz", "/readyz", "/metrics")
_STATUS: dict[type[Exception], HTTPStatus] = {
    errors.BadInput: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.Unauthenticated: HTTPStatus.UNAUTHORIZED,
    errors.Forbidden: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.Conflict: HTTPStatus.CONFLICT,
    errors.Locked: HTTPStatus.LOCKED,
    errors.QueueFull: HTTPStatus.TOO_MANY_REQUESTS,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.TooSlow: HTTPStatus.REQUEST_TIMEOUT,
    errors.Busy: HTTPStatus.SERVICE_UNAVAILABLE,
}
_HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.REQUEST_TIMEOUT: {"Connection": "close"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "2"},
}


class FieldProblem(BaseModel):
    field: str
    message: str


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldProblem] = []


# The schema is given by hand, because FastAPI would declare a model as application/json.
_SCHEMA = ProblemDetails.model_json_schema()
_SCHEMA["properties"]["errors"]["items"] = _SCHEMA.pop("$defs")["FieldProblem"]
OPENAPI_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": "Problem details", "content": {MEDIA_TYPE: {"schema": _SCHEMA}}}
    for status in ("4XX", 503)
}


def _to_signin(request: Request) -> Response:
    """After a post, signing in leads back to the form, which static/forms.js fills in again."""
    is_read = request.method == "GET"
    page = str(request.url) if is_read else request.headers.get("referer", "")
    back = {"next": re.sub(r"^\w+://[^/]*", "", page) or "/"}
    query = urlencode(back if is_read else back | {"unsent": "true"})
    return RedirectResponse(f"/signin?{query}", HTTPStatus.SEE_OTHER)


def _wants_page(request: Request) -> bool:
    """A browser also opens some addresses of the API, such as a link to an export."""
    is_browser = "application/xhtml+xml" in request.headers.get("accept", "")
    is_link = is_browser and request.method == "GET" and "authorization" not in request.headers
    path = request.url.path
    return (is_link and path.startswith(API_PREFIX)) or not path.startswith(_JSON_PATHS)


def _respond(
    request: Request, status: int, detail: str, problems: Sequence[errors.Problem] = ()
) -> Response:
    title = HTTPStatus(status).phrase
    if _wants_page(request):
        if status == HTTPStatus.UNAUTHORIZED and "authorization" not in request.headers:
            return _to_signin(request)
        return render(request, "error.html", status, title=title, detail=detail)
    fields = [FieldProblem(**problem._asdict()) for problem in problems[: errors.MAX_PROBLEMS]]
    body = ProblemDetails(title=title, status=status, detail=detail, errors=fields)
    return JSONResponse(body.model_dump(), status, _HEADERS.get(status), MEDIA_TYPE)


def _user_error(request: Request, error: Any) -> Response:
    status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
    return _respond(request, status, str(error), getattr(error, "problems", ()))


def _invalid_request(request: Request, error: Any) -> Response:
    return _user_error(request, errors.as_bad_input(error.errors(), skip=1))


def _http_error(request: Request, error: Any) -> Response:
    detail = "There is nothing at this address." if error.status_code == 404 else error.detail
    match error.__cause__:  # FastAPI would say only that it could not parse the body.
        case RecursionError():
            detail = f"The body is nested too deeply; JSON may have {MAX_NESTING} levels."
        case ValueError() as cause if error.status_code == HTTPStatus.BAD_REQUEST:
            detail = f"The body cannot be read: {str(cause).partition(';')[0]}."
    response = _respond(request, error.status_code, detail)
    response.headers.update(error.headers or {})
    return response


def _database_unavailable(request: Request, error: Exception) -> Response:
    log.warning("the database is not available: %s", getattr(error, "orig", error))
    if fault := write_fault(error):
        request.app.state.write_health.mark_suspect()
        return _respond(request, 503, f"{fault}, so the change was not stored. Try again later.")
    return _respond(request, 503, "The database is not available just now. Try again shortly.")


def _bug(request: Request, error: Exception) -> Response:
    return _respond(request, 500, "Something went wrong in Benchyard; the server's log says what.")


_HANDLERS: dict[type[Exception], Callable[[Request, Any], Response]] = {
    **dict.fromkeys(_STATUS, _user_error),
    RequestValidationError: _invalid_request,
    HTTPException: _http_error,
    sa.exc.OperationalError: _database_unavailable,
    sa.exc.InternalError: _database_unavailable,  # Such as a write to a read-only Postgres.
    sa.exc.InterfaceError: _database_unavailable,
    sa.exc.TimeoutError: _database_unavailable,
}


def response_for(request: Request, error: Exception) -> Response | None:
    """The reply to an error that was raised outside a route. Returns None for a bug."""
    if errors.is_disk_full(error):
        log.warning("cannot write a temporary file to the data folder: %s", error)
        return _respond(request, 503, "The disk of the server's data folder is full.")
    handler = next((_HANDLERS[kind] for kind in type(error).__mro__ if kind in _HANDLERS), None)
    return handler(request, error) if handler else None


def install_error_handlers(app: FastAPI) -> None:
    for kind, handler in _HANDLERS.items():
        app.add_exception_handler(kind, handler)
    app.add_exception_handler(Exception, _bug)
