from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import tokens
from benchyard.core.errors import BadInput
from benchyard.db.paging import Window
from benchyard.web.auth import MAY_ADMINISTER, Person
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import PageForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles

router = APIRouter(prefix="/tokens", dependencies=[MAY_ADMINISTER])


def _page(
    form: PageForm, session: Session, window: Window, created: tokens.NewToken | None = None
) -> Response:
    page, styles = tokens.list_tokens(session, window), node_styles(session)
    return form.render("tokens.html", tokens=page, created=created, node_styles=styles)


@router.get("")
def tokens_page(request: Request, session: Database, window: Paging, role: str = "") -> Response:
    return _page(PageForm(request, {"role": role}), session, window)


@router.post("")
def create_token(session: Database, form: PostedForm) -> Response:
    fields = {name: form.entries.get(name) for name in ("name", "role")}
    try:
        created = tokens.create_token(session, validated(tokens.TokenRequest, **fields))
    except BadInput as error:
        return _page(form.refused(error, *fields), session, Window())
    return _page(PageForm(form.request), session, Window(), created)


@router.post("/{token_id}/revoke")
def revoke_token(token_id: Id, caller: Person, session: Database) -> Response:
    tokens.revoke(session, token_id, caller)
    return redirect("/tokens")
