from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from benchyard.accounts import signin, token_management
from benchyard.accounts.token_management import NewToken, TokenRequest, TokenView
from benchyard.db.paging import Page
from benchyard.web.auth import Person, TokenOwner
from benchyard.web.context import Database, Id, Paging
from benchyard.web.project_links import start_page
from benchyard.web.request_project import CurrentProject, is_project_given

router = APIRouter(tags=["access"])


class SigninLink(BaseModel):
    path: str = Field(
        description="The link, as a path on this server. It works once, within an hour."
    )


@router.post("/tokens", status_code=201)
def create_token(
    body: TokenRequest,
    caller: TokenOwner,
    project: CurrentProject,
    session: Database,
    request: Request,
) -> NewToken:
    """Create a token. It has no more rights than the caller's token, and expires no later."""
    return token_management.create_token(session, body, caller, project, is_project_given(request))


@router.get("/tokens")
def list_tokens(
    caller: TokenOwner, project: CurrentProject, session: Database, window: Paging, request: Request
) -> Page[TokenView]:
    """List the caller's own tokens, and those that the caller manages as an admin."""
    only = project if is_project_given(request) else None
    return token_management.list_tokens(session, window, caller, only)


@router.delete("/tokens/{token_id}")
def revoke_token(token_id: Id, caller: TokenOwner, session: Database) -> TokenView:
    """Revoke a token, and sign out the browsers that used it."""
    return token_management.revoke_token(session, token_id, caller)


@router.post("/signin-links", status_code=201)
def create_signin_link(
    token: Person, project: CurrentProject, session: Database, request: Request
) -> SigninLink:
    """Create a link that signs a browser in with the caller's rights, while their token works."""
    path = start_page(project) if is_project_given(request) else None
    return SigninLink(path=signin.signin_path(session, token, path))
