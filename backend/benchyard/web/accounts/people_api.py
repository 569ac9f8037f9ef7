from fastapi import APIRouter, Request

from benchyard.accounts import invitations, members, people
from benchyard.accounts.invitations import InvitationRequest, InvitationView, NewInvitation
from benchyard.accounts.members import MemberChange, MemberView
from benchyard.accounts.people import PersonChange, PersonView
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_MANAGE, Manager, ServerAdmin
from benchyard.web.context import Database, Id, Paging, site_address
from benchyard.web.request_project import CurrentProject

router = APIRouter(tags=["people"])


class InvitationLink(NewInvitation):
    url: str


def _with_url(request: Request, made: NewInvitation) -> InvitationLink:
    return InvitationLink(**dict(made), url=site_address(request) + made.path)


@router.post("/invitations", status_code=201)
def invite(
    request: Request,
    body: InvitationRequest,
    caller: Manager,
    project: CurrentProject,
    session: Database,
) -> InvitationLink:
    """Create a link that lets one person join the project. Benchyard does not send it."""
    return _with_url(request, invitations.invite(session, project, body, caller))


@router.get("/invitations")
def list_invitations(
    caller: Manager, project: CurrentProject, session: Database
) -> Page[InvitationView]:
    """List the invitations and sign-in links that can still be used."""
    return Page(items=invitations.list_invitations(session, project, caller))


@router.delete("/invitations/{invitation_id}")
def revoke_invitation(
    invitation_id: Id, caller: Manager, project: CurrentProject, session: Database
) -> InvitationView:
    """Revoke an invitation or a sign-in link."""
    return invitations.revoke_invitation(session, project, invitation_id, caller)


@router.get("/members", dependencies=[MAY_MANAGE])
def list_members(project: CurrentProject, session: Database, window: Paging) -> Page[MemberView]:
    """List the project's members, with their roles."""
    return members.list_members(session, project, window)


@router.put("/members/{person_id}")
def set_role(
    person_id: Id, body: MemberChange, caller: Manager, project: CurrentProject, session: Database
) -> MemberView:
    """Change a member's role. A server admin can also add a person from another project."""
    return members.set_role(session, project, person_id, body.role, caller)


@router.delete("/members/{person_id}")
def remove_member(
    person_id: Id, caller: Manager, project: CurrentProject, session: Database
) -> MemberView:
    """Remove a member. If this was their last project, their sessions and tokens stop working."""
    return members.remove_member(session, project, person_id, caller)


@router.post("/people/{person_id}/signin-links", status_code=201)
def create_signin_link_for(
    request: Request, person_id: Id, caller: Manager, project: CurrentProject, session: Database
) -> InvitationLink:
    """Create a sign-in link for someone who is signed out.

    A project's admin can do this only for an unverified person who is in no other project.
    """
    return _with_url(request, invitations.make_signin_link(session, project, person_id, caller))


@router.get("/people")
def list_people(_: ServerAdmin, session: Database, window: Paging) -> Page[PersonView]:
    """List the people of all projects."""
    return people.list_people(session, window)


@router.patch("/people/{person_id}")
def change_person(
    person_id: Id, body: PersonChange, caller: ServerAdmin, session: Database
) -> PersonView:
    """Change a person's name, e-mail address or server admin rights."""
    return people.change_person(session, person_id, body, caller)


@router.delete("/people/{person_id}")
def remove_person(person_id: Id, caller: ServerAdmin, session: Database) -> PersonView:
    """Remove a person from the server, with their sessions, tokens and invitations.

    Their name remains on their runs and notes.
    """
    return people.remove_person(session, person_id, caller)
