from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import invitations, members
from benchyard.accounts.invitations import InvitationRequest, NewInvitation
from benchyard.accounts.members import MemberChange
from benchyard.core.errors import BadInput, Conflict
from benchyard.db.paging import Window
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.projects import Project
from benchyard.web.accounts.settings_tabs import settings_tabs
from benchyard.web.auth import Manager
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PageForm, Posted, PostedForm, redirect, validated
from benchyard.web.request_project import CurrentProject

router = APIRouter()


def _page(
    form: PageForm,
    session: Session,
    caller: Token,
    project: Project,
    window: Window,
    created: NewInvitation | None = None,
) -> Response:
    return form.render(
        "accounts/members.html",
        {"role": "submitter"},
        tabs=settings_tabs(form.request, session),
        members=members.list_members(session, project, window),
        invitations=invitations.list_invitations(session, project, caller),
        linkable_ids=invitations.ids_for_signin_links(session, project, caller),
        created=created,
    )


@router.get("/members")
def members_page(
    request: Request,
    caller: Manager,
    project: CurrentProject,
    session: Database,
    window: Paging,
    name: str = "",
    email: str = "",
) -> Response:
    form = PageForm(request, {"name": name, "email": email})
    return _page(form, session, caller, project, window)


@router.post("/members")
def invite(
    form: PostedForm, caller: Manager, project: CurrentProject, session: Database
) -> Response:
    entries = form.entries
    is_admin = entries.get("role") == "server-admin"
    fields = {
        "name": entries.get("name"),
        "email": entries.get("email") or None,
        "role": "admin" if is_admin else entries.get("role"),
    }
    try:
        asked = validated(InvitationRequest, is_admin=is_admin, **fields)
        created = invitations.invite(session, project, asked, caller)
    except (BadInput, Conflict) as error:
        return _page(form.refused(error, *fields), session, caller, project, Window())
    return _page(PageForm(form.request), session, caller, project, Window(), created)


@router.post("/members/{person_id}")
def set_role(
    person_id: Id, entries: Posted, caller: Manager, project: CurrentProject, session: Database
) -> Response:
    role = validated(MemberChange, role=entries.get("role")).role
    members.set_role(session, project, person_id, role, caller)
    return redirect("/" if person_id == caller.user_id and role != "admin" else "/members")


@router.post("/members/{person_id}/remove")
def remove_member(
    person_id: Id, caller: Manager, project: CurrentProject, session: Database
) -> Response:
    members.remove_member(session, project, person_id, caller)
    return redirect("/signin" if person_id == caller.user_id else "/members")


@router.post("/people/{person_id}/signin-link")
def make_signin_link(
    person_id: Id, form: BlankForm, caller: Manager, project: CurrentProject, session: Database
) -> Response:
    created = invitations.make_signin_link(session, project, person_id, caller)
    return _page(form, session, caller, project, Window(), created)


@router.post("/invitations/{invitation_id}/revoke")
def revoke_invitation(
    invitation_id: Id, caller: Manager, project: CurrentProject, session: Database
) -> Response:
    invitations.revoke_invitation(session, project, invitation_id, caller)
    return redirect("/members")
