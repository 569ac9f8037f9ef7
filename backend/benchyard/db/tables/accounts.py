from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject, Project

Role = Literal["viewer", "submitter", "node", "admin"]
ProjectRole = Literal["viewer", "submitter", "admin"]


class Membership(Table):
    __tablename__ = "memberships"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey(Project.id), primary_key=True)
    role: Mapped[ProjectRole] = mapped_column(Text)


class User(Table):
    """A person. The row stays after they are removed, because runs still show their author."""

    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("oidc_issuer", "oidc_subject"),)

    id: Mapped[Serial]
    name: Mapped[str]
    email: Mapped[str | None]
    is_admin: Mapped[bool] = mapped_column(default=False)  # Of the whole server.
    # A server admin or the identity provider vouches for who this is; see accounts/invitations.py.
    is_verified: Mapped[bool] = mapped_column(default=False)
    oidc_issuer: Mapped[str | None]
    oidc_subject: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    removed_at: Mapped[datetime | None]

    memberships: Mapped[list[Membership]] = relationship(
        order_by=Membership.project_id, cascade="all, delete-orphan"
    )

    def membership(self, project_id: int) -> Membership | None:
        return next((each for each in self.memberships if each.project_id == project_id), None)


class Token(Table):
    """An API token. One with the role `node` and no `node_id` is a join token.

    It belongs to a person, to a project, or to neither: then it is a node's or a server admin's.
    """

    __tablename__ = "tokens"

    id: Mapped[Serial]
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(Text)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    node_id: Mapped[str | None] = mapped_column(ForeignKey("nodes.id"))
    setting: Mapped[str | None]  # The variable that supplied the secret, if one did.
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]
    expires_at: Mapped[datetime | None]
    user_id: Mapped[int | None] = mapped_column(ForeignKey(User.id))
    project_id: Mapped[int | None] = mapped_column(ForeignKey(Project.id))  # It works only there.
    # A person's browsers share one such token. It is never listed, and nobody knows its secret.
    is_for_browsers: Mapped[bool] = mapped_column(default=False)

    user: Mapped[User | None] = relationship(lazy="joined", cascade="expunge")

    @property
    def author(self) -> str:
        """The name that is shown beside what this token did."""
        return self.user.name if self.user else self.name


class BrowserKey(Table):
    """A sign-in code or a session cookie. It keeps the token itself out of links and cookies."""

    __tablename__ = "browser_keys"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Literal["code", "cookie"]] = mapped_column(Text)
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class Invitation(InProject, Table):
    """A single-use link that makes someone a member, or with `user_id` signs that person in."""

    __tablename__ = "invitations"

    id: Mapped[Serial]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    token_id: Mapped[int] = mapped_column(ForeignKey(Token.id))  # The inviter's.
    user_id: Mapped[int | None] = mapped_column(ForeignKey(User.id))
    name: Mapped[str]
    email: Mapped[str | None]
    role: Mapped[ProjectRole | None] = mapped_column(Text)  # Null in a sign-in link.
    is_admin: Mapped[bool] = mapped_column(default=False)  # It makes an admin of the whole server.
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]

    token: Mapped[Token] = relationship(lazy="joined")
    user: Mapped[User | None] = relationship(lazy="joined")
    project: Mapped[Project] = relationship(lazy="joined")
