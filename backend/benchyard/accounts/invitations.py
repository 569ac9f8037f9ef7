"""Makes, lists and revokes invitations and people's sign-in links. See admitting.py for their use.

Whoever makes a link can open it themselves. So a person who came in by the link of a project's
admin is not *verified*: that admin may hold their sign-in. Three rules limit that to the project.

1. A project's admin gets a sign-in link only for an unverified person who has no other project.
2. An unverified person gains another project only by accepting an invitation to it. That ends all
   their sessions and tokens, apart from the browser that holds the invitation.
3. A server admin's invitation, or an address that the identity provider has verified, verifies a
   person. That also ends all their other sessions and tokens.
"""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, joinedload, selectinload

from benchyard.accounts.access import Access, is_server_admin
from benchyard.accounts.guards import lock_accounts
from benchyard.accounts.people import Email, PersonName, fetch_person
from benchyard.accounts.tokens import IS_LIVE, hash_secret, new_secret
from benchyard.core.bodies import Body
from benchyard.core.errors import Conflict, Forbidden, NotFound
from benchyard.core.moments import now
from benchyard.core.projects import INVITATION_DAYS, MAX_INVITATION_DAYS, ProjectField
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import Invitation, ProjectRole, Token, User
from benchyard.db.tables.projects import Project

MAX_OPEN_INVITATIONS = 1000  # In one project.


class InvitationRequest(Body):
    name: PersonName = Field(
        description="The person's name. It is shown as the author of their runs and notes."
    )
    email: Email | None = Field(
        None,
        description="The person's e-mail address. It lets them sign in by OpenID Connect, without "
        "the link.",
    )
    role: ProjectRole = "viewer"
    is_admin: bool = Field(
        False, description="Whether to make the person an admin of the whole server too."
    )
    days: int = Field(
        INVITATION_DAYS,
        ge=1,
        le=MAX_INVITATION_DAYS,
        description="The number of days until the link expires.",
    )
    project: ProjectField = None


class InvitationView(BaseModel):
    id: int
    name: str
    email: str | None
    role: ProjectRole | None = Field(
        description="The role that the link gives. It is null for an existing person's "
        "sign-in link."
    )
    is_admin: bool
    project: str
    invited_by: str
    expires_at: datetime


class NewInvitation(InvitationView):
    path: str = Field(description="The link, as a path on this server. It is never shown again.")


def invite(
    session: Session, project: Project, request: InvitationRequest, caller: Token
) -> NewInvitation:
    """It replaces the project's open invitation to the same address."""
    lock_accounts(session, caller)
    if request.is_admin and not is_server_admin(caller):
        raise Forbidden("Only an admin of the whole server can invite another such admin.")
    for earlier in _managed(session, project, caller):
        if request.email and (earlier.email, earlier.user_id) == (request.email, None):
            session.delete(earlier)
    return _issue(session, project, caller, **request.model_dump())


def make_signin_link(
    session: Session, project: Project, person_id: int, caller: Token
) -> NewInvitation:
    """A link for someone who has lost their session. It replaces an earlier one."""
    lock_accounts(session, caller)
    person = fetch_person(session, person_id, None if is_server_admin(caller) else project)
    if person.id == caller.user_id:  # It would turn a limited token into a full session.
        raise Forbidden("For a sign-in link of your own, run `benchyard token link`.")
    if not _may_sign_in_as(caller, project, person):
        raise Forbidden(f"Only an admin of the whole server can make a link for {person.name}.")
    session.execute(sa.delete(Invitation).filter_by(user_id=person.id, project_id=project.id))
    fields = {"user_id": person.id, "name": person.name, "email": person.email}
    return _issue(session, project, caller, INVITATION_DAYS, **fields)


def ids_for_signin_links(session: Session, project: Project, caller: Token) -> set[int]:
    """The members for whom `make_signin_link` works."""
    query = sa.select(User).where(User.memberships.any(project_id=project.id))
    members = session.scalars(query.options(selectinload(User.memberships)))
    return {each.id for each in members if _may_sign_in_as(caller, project, each)}


def _may_sign_in_as(caller: Token, project: Project, person: User) -> bool:
    is_only_here = [each.project_id for each in person.memberships] == [project.id]
    return is_server_admin(caller) or (is_only_here and not person.is_verified)


def _issue(
    session: Session, project: Project, caller: Token, days: int, **fields: Any
) -> NewInvitation:
    session.execute(sa.delete(Invitation).where(Invitation.expires_at < now()))
    if len(open_invitations(session, Invitation.project_id == project.id)) >= MAX_OPEN_INVITATIONS:
        raise Conflict(f"At most {MAX_OPEN_INVITATIONS:,} invitations can be open. Revoke some.")
    secret, expiry = new_secret(), now() + timedelta(days=days)
    invitation = Invitation(
        secret_hash=hash_secret(secret),
        project_id=project.id,
        token_id=caller.id,
        expires_at=min(expiry, caller.expires_at or expiry),
        **fields,
    )
    session.add(invitation)
    session.flush()
    return NewInvitation(**dict(_view(invitation)), path=f"/invitation?code={secret}")


def list_invitations(session: Session, project: Project, caller: Token) -> list[InvitationView]:
    return [_view(each) for each in _managed(session, project, caller)]


def revoke_invitation(
    session: Session, project: Project, invitation_id: int, caller: Token
) -> InvitationView:
    lock_accounts(session, caller)
    for invitation in _managed(session, project, caller):
        if invitation.id == invitation_id:
            session.delete(invitation)
            return _view(invitation)
    raise NotFound(f"There is no open invitation {invitation_id}.")


def open_invitations(session: Session, condition: sa.ColumnElement[bool]) -> list[Invitation]:
    """An invitation works only as long as its maker's token could still make it."""
    query = (
        sa.select(Invitation)
        .where(condition, Invitation.expires_at > now(), Invitation.token.has(IS_LIVE))
        .options(
            joinedload(Invitation.token).joinedload(Token.user).selectinload(User.memberships),
            joinedload(Invitation.user).selectinload(User.memberships),
        )
        .order_by(Invitation.id.desc())
    )
    return [each for each in session.scalars(query) if _is_still_allowed(each)]


def invitation_with_code(session: Session, code: str) -> Invitation:
    for invitation in open_invitations(session, Invitation.secret_hash == hash_secret(code)):
        return invitation
    raise NotFound("This link was already used, has expired or was revoked. Ask for a new one.")


def _is_still_allowed(invitation: Invitation) -> bool:
    maker, project = invitation.token, invitation.project
    if Access(maker).member_role(project) != "admin":
        return False
    if invitation.user:
        return _may_sign_in_as(maker, project, invitation.user)
    return is_server_admin(maker) or not invitation.is_admin


def _managed(session: Session, project: Project, caller: Token) -> list[Invitation]:
    """A project's admin sees no link that concerns more than their project."""
    found = open_invitations(session, Invitation.project_id == project.id)
    if is_server_admin(caller):
        return found
    return [
        each
        for each in found
        if not each.is_admin and (not each.user or _may_sign_in_as(caller, project, each.user))
    ]


def _view(invitation: Invitation) -> InvitationView:
    names = {"project": invitation.project.name, "invited_by": invitation.token.author}
    return view_of(InvitationView, invitation, **names)
