"""The people of the whole server, whom only a server admin may list and change."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy.orm import Session, selectinload

from benchyard.accounts.guards import lock_accounts, require_lasting_admin
from benchyard.accounts.tokens import revoke_where
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict, NotFound
from benchyard.core.moments import now
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.core.text import Label
from benchyard.db.paging import Page, Window
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import Invitation, ProjectRole, Token, User
from benchyard.db.tables.projects import Project

_PRESENT = sa.select(User).where(User.removed_at.is_(None))


def normal_email(text: str) -> str | None:
    """Only ASCII counts, since lowering other letters could turn one address into another."""
    is_address = len(text) <= 254 and re.fullmatch(r"[!-?A-~]+@[A-Za-z0-9.-]+", text)
    return text.lower() if is_address else None


def _email(text: str) -> str:
    if email := normal_email(text.strip()):
        return email
    raise ValueError("must be an e-mail address, such as ann@example.org")


def _no_address(name: str) -> str:
    if "@" in name:
        raise ValueError("must be a name and not an e-mail address, since visitors may see it")
    return name


Email = Annotated[str, AfterValidator(_email)]
PersonName = Annotated[Label, AfterValidator(_no_address)]


class PersonChange(Body):
    """A field that is left out stays as it is."""

    name: PersonName | None = None
    email: Email | None = Field(
        None, description="The person's new e-mail address. Null removes the address."
    )
    is_admin: bool | None = Field(None, description="Whether they are an admin of the server.")


class PersonView(BaseModel):
    id: int
    name: str
    email: str | None
    is_admin: bool = Field(description="Whether they are an admin of the whole server.")
    is_verified: bool = Field(
        description="Whether the person's identity is confirmed. An invitation by a project's "
        "admin does "
        "not confirm it."
    )
    roles: dict[str, ProjectRole] = Field(
        description="The person's role in each project, by the project's name."
    )
    created_at: datetime


def list_people(session: Session, window: Window) -> Page[PersonView]:
    query = _PRESENT.options(selectinload(User.memberships))
    return window.newest_first(session, query, User.id, lambda rows: person_views(session, rows))


def person_views(session: Session, people: Sequence[User]) -> list[PersonView]:
    names = {project.id: project.name for project in session.scalars(sa.select(Project))}
    return [
        view_of(PersonView, each, roles={names[m.project_id]: m.role for m in each.memberships})
        for each in people
    ]


def has_people(session: Session) -> bool:
    return bool(session.scalar(sa.select(_PRESENT.exists())))


def fetch_person(session: Session, person_id: int, project: Project | None = None) -> User:
    """With a project, someone who is no member of it counts as missing."""
    person = session.scalar(_PRESENT.where(User.id == person_id))
    if project and not (person and person.membership(project.id)):
        where = "" if project.id == DEFAULT_PROJECT_ID else f" in the project {project.name}"
        raise NotFound(f"There is no member {person_id}{where}.")
    if person is None:
        raise NotFound(f"There is no person {person_id}.")
    return person


def person_with_email(session: Session, email: str) -> User | None:
    """A project's admin can type any address, so it need not be unique. A verified person wins."""
    query = _PRESENT.filter_by(email=email).order_by(User.is_verified.desc(), User.id)
    return session.scalar(query.limit(1))


def require_verified(person: User) -> None:
    """Call it before giving a person rights outside their present projects."""
    if not person.is_verified:
        raise Conflict(
            f"{person.name} is not verified, because only a project's admin has invited them. "
            "Invite them yourself instead, with their e-mail address."
        )


def change_person(
    session: Session, person_id: int, change: PersonChange, caller: Token
) -> PersonView:
    lock_accounts(session, caller)
    person = fetch_person(session, person_id)
    person.name = change.name or person.name
    if "email" in change.model_fields_set and change.email != person.email:
        if (
            change.email
            and (other := person_with_email(session, change.email))
            and other.is_verified
        ):
            raise BadInput.at("email", f"is already the address of {other.name}")
        person.email = change.email
    if change.is_admin is not None and change.is_admin != person.is_admin:
        require_verified(person)
        person.is_admin = change.is_admin
        require_lasting_admin(session)
    return person_views(session, [person])[0]


def remove_person(session: Session, person_id: int, caller: Token) -> PersonView:
    lock_accounts(session, caller)
    person = fetch_person(session, person_id)
    [view] = person_views(session, [person])
    session.execute(sa.delete(Invitation).where(is_invitation_to(person)))
    mark_removed(session, person)
    if view.is_admin:
        require_lasting_admin(session)
    return view


def mark_removed(session: Session, person: User) -> None:
    """The row keeps only the name, which is shown beside what the person did."""
    end_signins(session, person)
    person.memberships.clear()
    person.email, person.is_admin, person.removed_at = None, False, now()
    person.oidc_issuer = person.oidc_subject = None


def end_signins(session: Session, person: User) -> None:
    """Ends their sessions, tokens and sign-in links, and with those the invitations they made."""
    revoke_where(session, Token.user_id == person.id)
    session.execute(sa.delete(Invitation).filter_by(user_id=person.id))


def is_invitation_to(person: User) -> sa.ColumnElement[bool]:
    has_address = Invitation.email == person.email if person.email else sa.false()
    return (Invitation.user_id == person.id) | (Invitation.user_id.is_(None) & has_address)
