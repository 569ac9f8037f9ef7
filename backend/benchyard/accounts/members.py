"""The members of one project. Its admin learns nothing here of their rights elsewhere."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, selectinload

from benchyard.accounts import people
from benchyard.accounts.access import is_server_admin
from benchyard.accounts.guards import lock_accounts
from benchyard.accounts.tokens import revoke_where
from benchyard.core.bodies import Body
from benchyard.core.projects import ProjectField
from benchyard.db.paging import Page, Window
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import Invitation, Membership, ProjectRole, Token, User
from benchyard.db.tables.projects import Project


class MemberChange(Body):
    role: ProjectRole
    project: ProjectField = None


class MemberView(BaseModel):
    id: int = Field(description="The person's id.")
    name: str
    email: str | None
    role: ProjectRole
    project: str


def list_members(session: Session, project: Project, window: Window) -> Page[MemberView]:
    def views(rows: Sequence[User]) -> list[MemberView]:
        return [_view(person, project) for person in rows]

    query = sa.select(User).where(User.memberships.any(project_id=project.id))
    return window.newest_first(
        session, query.options(selectinload(User.memberships)), User.id, views
    )


def set_role(
    session: Session, project: Project, person_id: int, role: ProjectRole, caller: Token
) -> MemberView:
    """A server admin can also add a person of another project in this way."""
    lock_accounts(session, caller)
    person = people.fetch_person(session, person_id, None if is_server_admin(caller) else project)
    if membership := person.membership(project.id):
        membership.role = role
    else:
        people.require_verified(person)
        person.memberships.append(Membership(project_id=project.id, role=role))
    return _view(person, project)


def remove_member(session: Session, project: Project, person_id: int, caller: Token) -> MemberView:
    """If this was the person's last project, all their sessions and tokens end too."""
    lock_accounts(session, caller)
    person = people.fetch_person(session, person_id, project)
    view = _view(person, project)
    person.memberships = [each for each in person.memberships if each.project_id != project.id]
    if person.is_admin:
        return view  # A server admin's rights do not depend on membership.
    revoke_where(session, Token.user_id == person.id, Token.project_id == project.id)
    is_theirs = people.is_invitation_to(person) | Invitation.token.has(user_id=person.id)
    session.execute(sa.delete(Invitation).where(Invitation.project_id == project.id, is_theirs))
    if not person.memberships:
        # A server admin can give a verified person another project, so they stay listed.
        (people.end_signins if person.is_verified else people.mark_removed)(session, person)
    return view


def _view(person: User, project: Project) -> MemberView:
    membership = person.membership(project.id)
    return view_of(MemberView, person, role=membership and membership.role, project=project.name)
