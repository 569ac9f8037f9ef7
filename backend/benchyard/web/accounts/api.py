from fastapi import APIRouter
from pydantic import BaseModel, Field

from benchyard.accounts import signin, tokens
from benchyard.accounts.tokens import NewToken, TokenRequest, TokenView
from benchyard.db.paging import Page
from benchyard.db.rows import view_of
from benchyard.web.auth import MAY_ADMINISTER, Person
from benchyard.web.context import Database, Id, Paging

router = APIRouter(tags=["access"])


class SigninLink(BaseModel):
    path: str = Field(description="A path on this server. It works once, within an hour.")


@router.post("/tokens", status_code=201, dependencies=[MAY_ADMINISTER])
def create_token(request: TokenRequest, session: Database) -> NewToken:
    return tokens.create_token(session, request)


@router.get("/tokens", dependencies=[MAY_ADMINISTER])
def list_tokens(session: Database, window: Paging) -> Page[TokenView]:
    return tokens.list_tokens(session, window)


@router.delete("/tokens/{token_id}", dependencies=[MAY_ADMINISTER])
def revoke_token(token_id: Id, caller: Person, session: Database) -> TokenView:
    return view_of(TokenView, tokens.revoke(session, token_id, caller))


@router.post("/signin-links", status_code=201)
def create_signin_link(token: Person, session: Database) -> SigninLink:
    """A link that signs a browser in with the caller's role."""
    return SigninLink(path=signin.signin_path(session, token))
