"""Lets people in, by an invitation's link or by their identity provider.

invitations.py states the rules for people who are not verified.
"""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.access import includes, is_server_admin
from benchyard.accounts.guards import lock_accounts
from benchyard.accounts.invitations import invitation_with_code, open_invitations
from benchyard.accounts.people import end_signins, person_with_email
from benchyard.accounts.signin import browser_token
from benchyard.core.errors import Forbidden
from benchyard.db.tables.accounts import Invitation, Membership, Token, User
from benchyard.db.tables.projects import Project


class Identity(NamedTuple):
    """What an identity provider says of someone. `email` is None unless it has verified that."""

    issuer: str
    subject: str
    name: str | None
    email: str | None


class Admitted(NamedTuple):
    token: Token | None  # For the browser's session. None if the person must still sign in.
    project: Project | None  # The one to which they were invited.


def signed_in_person(caller: Token | None) -> User | None:
    """A session that was made from an API token does not count, as it may have fewer rights."""
    return caller.user if caller and caller.is_for_browsers else None


def accept_link(session: Session, code: str, caller: Token | None) -> Admitted:
    """The invitation goes to the person who is signed in, or else to the person that it names."""
    lock_accounts(session, caller)
    invitation = invitation_with_code(session, code)
    person, may_sign_in = invitation.user, True
    if person is None and (own := signed_in_person(caller)):
        person = session.get_one(User, own.id)
    if person is None and invitation.email and is_server_admin(invitation.token):
        person = person_with_email(session, invitation.email)
        # An invitation may be forwarded, and must not open what the person already has.
        may_sign_in = not (person and person.is_verified)
    person = person or _new_person(session, invitation.name, invitation.email)
    _use(session, invitation, person)
    token = browser_token(session, person) if may_sign_in else None
    return Admitted(token, invitation.project if invitation.role else None)


def accept_identity(session: Session, identity: Identity, code: str | None) -> Admitted:
    """Also accepts the invitation with this code, and all those to the identity's address."""
    lock_accounts(session)
    person, invitations = _claims(session, identity, code)
    if person is None:
        if not invitations:
            raise Forbidden(_not_invited(identity))
        person = _new_person(session, identity.name or invitations[0].name, None)
    if identity.email and not person.is_verified:
        _verify(session, person, identity.name or person.name, identity.email)
    for invitation in invitations:
        _use(session, invitation, person)
    person.oidc_issuer, person.oidc_subject = identity.issuer, identity.subject
    project = next((each.project for each in invitations if each.role), None)
    return Admitted(browser_token(session, person), project)


def may_use_provider(invitation: Invitation) -> bool:
    """Only a server admin's link can tie an existing person to an identity."""
    return invitation.user is None or is_server_admin(invitation.token)


def is_ending_signins(invitation: Invitation, person: User) -> bool:
    """Whether accepting this invitation ends the person's other sessions and their tokens."""
    is_widening = is_server_admin(invitation.token) or not person.membership(invitation.project_id)
    return invitation.role is not None and is_widening and not person.is_verified


def _claims(
    session: Session, identity: Identity, code: str | None
) -> tuple[User | None, list[Invitation]]:
    """The person that this identity is, if there is one yet, and the invitations due to it."""
    known = {"oidc_issuer": identity.issuer, "oidc_subject": identity.subject}
    person = session.scalar(sa.select(User).filter_by(**known))
    invitations = []
    if code and may_use_provider(opened := invitation_with_code(session, code)):
        person = person or opened.user
        if opened.user in (None, person):
            invitations.append(opened)
    if identity.email:
        addressee = person or person_with_email(session, identity.email)
        # A provider may give a former employee's address to someone new.
        if addressee and not (addressee.is_verified and addressee.oidc_issuer == identity.issuer):
            person = addressee
        is_to_address = (Invitation.email == identity.email) & Invitation.user_id.is_(None)
        invitations += [i for i in open_invitations(session, is_to_address) if i not in invitations]
    return person, invitations


def _not_invited(identity: Identity) -> str:
    if identity.email:
        return f"{identity.email} has no access here. Ask an admin to invite that address."
    return (
        "You have no access here, and your provider gave no verified e-mail address. "
        "Ask an admin for an invitation link."
    )


def _new_person(session: Session, name: str, email: str | None) -> User:
    person = User(name=name, email=email)
    session.add(person)
    session.flush()
    return person


def _use(session: Session, invitation: Invitation, person: User) -> None:
    session.delete(invitation)
    if invitation.role is None:
        return
    if is_server_admin(invitation.token) and not person.is_verified:
        _verify(session, person, invitation.name, invitation.email)
    elif is_ending_signins(invitation, person):
        _shut_out_others(session, person)
    person.is_admin |= invitation.is_admin
    if (membership := person.membership(invitation.project_id)) is None:
        person.memberships.append(
            Membership(project_id=invitation.project_id, role=invitation.role)
        )
    elif not includes(membership.role, invitation.role):
        membership.role = invitation.role


def _verify(session: Session, person: User, name: str, email: str | None) -> None:
    """The name and address that a project's admin typed give way to the verified ones."""
    _shut_out_others(session, person)
    person.name, person.email, person.is_verified = name, email, True


def _shut_out_others(session: Session, person: User) -> None:
    end_signins(session, person)
    person.oidc_issuer = person.oidc_subject = None
