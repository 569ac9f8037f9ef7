from datetime import datetime

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from benchyard.accounts import signin, tokens
from benchyard.core.bodies import Body
from benchyard.core.text import Label
from benchyard.db.paging import Page
from benchyard.db.tables.accounts import Role, Token
from benchyard.web.auth import MAY_ADMINISTER, Person
from benchyard.web.context import Database, Id, Paging

router = APIRouter(tags=["access"])


class TokenRequest(Body):
    name: Label
    role: Role = Field(description="`node` makes a join token.")


class TokenView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    role: Role
    node_id: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenView):
    token: str = Field(description="The secret. It is shown this once.")


class SigninLink(BaseModel):
    path: str = Field(description="Open it on this server, once, within an hour.")


@router.post("/tokens", status_code=201, dependencies=[MAY_ADMINISTER])
def create_token(request: TokenRequest, session: Database) -> NewToken:
    token, secret = tokens.issue(session, request.name, request.role)
    return NewToken(**dict(TokenView.model_validate(token)), token=secret)


@router.get("/tokens", dependencies=[MAY_ADMINISTER])
def list_tokens(session: Database, window: Paging) -> Page[TokenView]:
    return window.newest_first(
        session, sa.select(Token), Token.id, lambda rows: list(map(TokenView.model_validate, rows))
    )


@router.delete("/tokens/{token_id}", dependencies=[MAY_ADMINISTER])
def revoke_token(token_id: Id, caller: Person, session: Database) -> TokenView:
    return TokenView.model_validate(tokens.revoke(session, token_id, caller))


@router.post("/signin-links", status_code=201)
def create_signin_link(token: Person, session: Database) -> SigninLink:
    """A link that signs a browser in with the caller's role."""
    return SigninLink(path=signin.signin_path(session, token))
