"""Authentication and roles. Every route that needs a token has one of these dependencies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from benchyard.accounts import signin, tokens
from benchyard.accounts.access import SEND_A_TOKEN, Access, highest_role, is_server_admin
from benchyard.core.errors import Forbidden, Unauthenticated
from benchyard.core.projects import PROJECT_HELP
from benchyard.db.tables.accounts import ProjectRole, Role, Token
from benchyard.web.context import Config, Database
from benchyard.web.request_project import enter_project

read_bearer = HTTPBearer(auto_error=False)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(read_bearer)]
ProjectName = Annotated[str | None, Query(description=PROJECT_HELP)]
SUBMITTERS: tuple[Role, ...] = ("submitter", "admin")
READERS: tuple[Role, ...] = ("viewer", *SUBMITTERS)


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two servers must not displace each other.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"benchyard_{port}" if port.isdigit() else "benchyard"


def refuse_cross_site(request: Request) -> None:
    """Guards against CSRF. A SameSite cookie alone would trust other ports and subdomains."""
    if site := request.headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        is_ours = origin is None or urlsplit(origin).netloc == request.headers.get("host")
    if not is_ours:
        raise Forbidden("This request came from another site, so it was refused.")


def identify(request: Request, session: Database, bearer: Bearer) -> Token | None:
    token = None
    if bearer:
        token = tokens.find(session, bearer.credentials)
        if token is None:
            raise Unauthenticated("The token is unknown, has expired or was revoked.")
    elif cookie := request.cookies.get(cookie_name(request)):
        if request.method not in ("GET", "HEAD"):
            refuse_cross_site(request)
        token = signin.token_of_key(session, cookie, "cookie")
    if token:
        session.expunge(token)  # A rollback would expire it, and an error page still shows it.
    request.state.caller = token
    return token


Caller = Annotated[Token | None, Depends(identify)]
SAME_SITE = Depends(refuse_cross_site)


async def _rights(token: Caller, settings: Config) -> Access:
    return Access(token, settings.anonymous_read)


Rights = Annotated[Access, Depends(_rights)]


def _require(token: Token | None, roles: tuple[Role, ...]) -> Token:
    if token is None:
        raise Unauthenticated(SEND_A_TOKEN)
    if (own := highest_role(token)) not in roles:
        whose = "yours" if token.user else "the token's"
        raise Forbidden(f"This needs the role {' or '.join(roles)}; {whose} is {own}.")
    return token


@dataclass(frozen=True)
class Requirement:
    """A route's dependency. Admission finds it there, and checks it before the body is read."""

    check: Callable[[Token | None], object]

    async def __call__(self, token: Caller) -> object:
        return self.check(token)


def role(*roles: Role) -> Requirement:
    return Requirement(lambda token: _require(token, roles))


def _reader(
    request: Request, session: Database, access: Rights, project: ProjectName = None
) -> None:
    enter_project(request, session, access, "viewer", project)


def _member(needed: ProjectRole, requirement: Requirement) -> Callable[..., Token]:
    """A dependency for a token that has this role in the request's project."""

    def enter(
        request: Request,
        session: Database,
        token: Annotated[Token, Depends(requirement)],
        access: Rights,
        project: ProjectName = None,
    ) -> Token:
        enter_project(request, session, access, needed, project)
        return token

    return enter


def _server_admin(token: Token | None) -> Token:
    if not is_server_admin(admin := _require(token, ("admin",))):
        raise Forbidden("This needs an admin of the whole server.")
    return admin


def _token_owner(token: Token | None) -> Token:
    """A person has tokens of their own, and an admin manages the shared ones."""
    return token if token and token.user else _require(token, ("admin",))


def _joiner(token: Token | None) -> None:
    joiner = _require(token, ("node", "admin"))
    if joiner.role == "admin":
        _server_admin(joiner)
    if joiner.node_id:
        raise Forbidden("A node's own token cannot add other nodes; use a join token.")


def _calling_node(token: Token | None) -> str:
    if node_id := _require(token, ("node",)).node_id:
        return node_id
    raise Forbidden("A join token can only add a node. Use the token that the node got then.")


# All but MAY_JOIN, ServerAdmin and CallingNode also scope the session to the request's project.
MAY_READ = Depends(_reader)
MAY_JOIN = Depends(Requirement(_joiner))
MAY_ADMINISTER = Depends(_member("admin", Requirement(_server_admin)))  # The whole server.
MAY_MANAGE = Depends(_member("admin", role("admin")))  # One project.
MAY_SUBMIT = Depends(_member("submitter", role(*SUBMITTERS)))
MAY_READ_WITH_TOKEN = Depends(_member("viewer", role(*READERS)))  # Never anonymously.
Person = Annotated[Token, MAY_READ_WITH_TOKEN]
Submitter = Annotated[Token, MAY_SUBMIT]
Manager = Annotated[Token, MAY_MANAGE]
TokenOwner = Annotated[Token, Depends(_member("viewer", Requirement(_token_owner)))]
ServerAdmin = Annotated[Token, Depends(Requirement(_server_admin))]
CallingNode = Annotated[str, Depends(Requirement(_calling_node))]
