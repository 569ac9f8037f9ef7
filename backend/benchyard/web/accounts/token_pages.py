from datetime import timedelta

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import token_management
from benchyard.accounts.access import ROLES, Access, includes
from benchyard.accounts.token_management import NewToken, TokenRequest
from benchyard.core.errors import BadInput, Conflict, Forbidden
from benchyard.core.moments import now
from benchyard.db.paging import Window
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.projects import Project
from benchyard.web.accounts.settings_tabs import settings_tabs
from benchyard.web.auth import TokenOwner
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import Entries, PageForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.request_project import CurrentProject

router = APIRouter(prefix="/tokens")
_SERVER_ADMIN = "server-admin"  # A choice of the form, beside the API's roles.
_LIFETIME_DAYS = ("7", "30", "90", "365")


def _page(
    form: PageForm,
    session: Session,
    caller: Token,
    project: Project,
    window: Window,
    created: NewToken | None = None,
) -> Response:
    own_role = Access(caller).member_role(project)
    return form.render(
        "accounts/tokens.html",
        tabs=settings_tabs(form.request, session),
        tokens=token_management.list_tokens(session, window, caller, project),
        roles=[role for role in ROLES if includes(own_role, role)],
        lifetime_days=_LIFETIME_DAYS,
        created=created,
        node_styles=node_styles(session),
        now=now(),
    )


@router.get("")
def tokens_page(
    request: Request,
    caller: TokenOwner,
    project: CurrentProject,
    session: Database,
    window: Paging,
    role: str = "",
) -> Response:
    return _page(PageForm(request, {"role": role}), session, caller, project, window)


@router.post("")
def create_token(
    caller: TokenOwner, project: CurrentProject, session: Database, form: PostedForm
) -> Response:
    try:
        asked = _token_request(form.entries)
        is_limited = not asked.all_projects and form.entries["role"] in ROLES
        created = token_management.create_token(session, asked, caller, project, is_limited)
    except (BadInput, Conflict, Forbidden) as error:
        refused = form.refused(error, "name", "role", "expires_at")
        return _page(refused, session, caller, project, Window())
    return _page(PageForm(form.request), session, caller, project, Window(), created)


def _token_request(entries: Entries) -> TokenRequest:
    role, owner, days = entries.get("role"), entries.get("owner"), entries.get("expires_at")
    if days and days not in _LIFETIME_DAYS:
        raise BadInput.at("expires_at", "must be one of the choices")
    return validated(
        TokenRequest,
        name=entries.get("name"),
        role="admin" if role == _SERVER_ADMIN else role,
        is_personal=False if owner == "shared" else None,
        all_projects=owner == "me-everywhere" and role in ROLES,
        expires_at=now() + timedelta(days=int(days)) if days else None,
    )


@router.post("/{token_id}/revoke")
def revoke_token(token_id: Id, caller: TokenOwner, session: Database) -> Response:
    token_management.revoke_token(session, token_id, caller)
    return redirect("/tokens")
