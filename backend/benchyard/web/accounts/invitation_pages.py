"""Signing in by an invitation. Only a POST uses it up, since mail scanners open every link."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from benchyard.accounts import admitting
from benchyard.accounts.access import Access, includes, is_server_admin
from benchyard.accounts.invitations import invitation_with_code
from benchyard.core.errors import NotFound
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.tables.accounts import Invitation, Token
from benchyard.web.accounts.cookies import signed_in
from benchyard.web.accounts.pages import signin_page
from benchyard.web.auth import SAME_SITE, Caller
from benchyard.web.context import Config, Database
from benchyard.web.project_links import start_page
from benchyard.web.templates import render

router = APIRouter(prefix="/invitation")


@router.get("")
def invitation_page(
    request: Request, session: Database, caller: Caller, settings: Config, code: str = ""
) -> Response:
    try:
        invitation = invitation_with_code(session, code)
    except NotFound as error:
        return signin_page(request, session, "/", str(error), 404)
    person = None if invitation.user else admitting.signed_in_person(caller)
    may_use_provider = settings.oidc_issuer and admitting.may_use_provider(invitation)
    return render(
        request,
        "accounts/invitation.html",
        invitation=invitation,
        code=code,
        is_for_default=invitation.project_id == DEFAULT_PROJECT_ID,
        person=person,
        is_needless=person and not _adds_rights(invitation, caller),
        is_ending_signins=person and admitting.is_ending_signins(invitation, person),
        provider=may_use_provider and settings.oidc_name,
    )


def _adds_rights(invitation: Invitation, caller: Token | None) -> bool:
    if invitation.is_admin:
        return not is_server_admin(caller)
    if caller and caller.user and not caller.user.is_verified and is_server_admin(invitation.token):
        return True  # It verifies them.
    return not includes(Access(caller).member_role(invitation.project), invitation.role or "viewer")


@router.post("", dependencies=[SAME_SITE])
def accept_invitation(
    request: Request, session: Database, caller: Caller, code: Annotated[str, Form()] = ""
) -> Response:
    try:
        token, project = admitting.accept_link(session, code, caller)
    except NotFound as error:
        return signin_page(request, session, "/", str(error), 404)
    if token:
        return signed_in(request, session, token, start_page(project))
    notice = "The invitation is accepted. You already have an account here, so sign in as usual."
    return signin_page(request, session, start_page(project), notice=notice)
