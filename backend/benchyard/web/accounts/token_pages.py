from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import tokens
from benchyard.core.errors import BadInput
from benchyard.db.paging import Window
from benchyard.web.accounts import api
from benchyard.web.auth import MAY_ADMINISTER, Person
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import Entries, Posted, field_errors, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import render

router = APIRouter(prefix="/tokens", dependencies=[MAY_ADMINISTER])


def _page(
    request: Request,
    session: Session,
    window: Window,
    entries: Entries,
    created: api.NewToken | None = None,
    error: BadInput | None = None,
) -> Response:
    return render(
        request,
        "tokens.html",
        422 if error else 200,
        tokens=api.list_tokens(session, window),
        node_styles=node_styles(session),
        created=created,
        entries=entries,
        errors=field_errors(error, ("name", "role")),
    )


@router.get("")
def tokens_page(request: Request, session: Database, window: Paging, role: str = "") -> Response:
    return _page(request, session, window, {"role": role})


@router.post("")
def create_token(request: Request, session: Database, entries: Posted) -> Response:
    try:
        asked = validated(api.TokenRequest, name=entries.get("name"), role=entries.get("role"))
    except BadInput as error:
        return _page(request, session, Window(), entries, error=error)
    return _page(request, session, Window(), {}, api.create_token(asked, session))


@router.post("/{token_id}/revoke")
def revoke_token(token_id: Id, caller: Person, session: Database) -> Response:
    tokens.revoke(session, token_id, caller)
    return redirect("/tokens")
