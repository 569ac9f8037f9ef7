"""Signing in with a token or its link, and signing out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import signin, tokens
from benchyard.accounts.access import Access
from benchyard.web.accounts.cookies import signed_in
from benchyard.web.auth import READERS, SAME_SITE, Caller, cookie_name
from benchyard.web.context import Database
from benchyard.web.forms import redirect
from benchyard.web.templates import render

router = APIRouter()
_UNSENT = (
    "You are no longer signed in, so the form was not sent. "
    "Sign in to return to it, with what you typed."
)


def signin_page(
    request: Request,
    session: Session,
    next_path: str,
    error: str | None = None,
    status: int = 401,
    notice: str | None = None,
) -> Response:
    settings = request.app.state.settings
    return render(
        request,
        "accounts/signin.html",
        status if error else 200,
        error=error,
        notice=notice,
        next=next_path,
        provider=settings.oidc_issuer and settings.oidc_name,
        public_projects=Access(None, settings.anonymous_read).readable_projects(session),
    )


@router.get("/signin")
def open_link(
    request: Request,
    session: Database,
    caller: Caller,
    code: str = "",
    next: str = "/",
    unsent: bool = False,
) -> Response:
    if token := code and signin.redeem_code(session, code):
        return signed_in(request, session, token, next)
    if caller and caller.role in READERS:
        return redirect(next)
    error = "This link was already used, or is over an hour old." if code else None
    return signin_page(request, session, next, error, notice=_UNSENT if unsent else None)


@router.post("/signin", dependencies=[SAME_SITE])
def sign_in(
    request: Request,
    session: Database,
    token: Annotated[str, Form()] = "",
    next: Annotated[str, Form()] = "/",
) -> Response:
    found = tokens.find(session, token.strip())
    if found and found.role in READERS:
        return signed_in(request, session, found, next)
    error = "That token is unknown, has expired, was revoked, or is meant for nodes."
    return signin_page(request, session, next, error)


@router.post("/signout", dependencies=[SAME_SITE])
def sign_out(
    request: Request, session: Database, next: Annotated[str, Form()] = "/signin"
) -> Response:
    signin.discard_key(session, request.cookies.get(cookie_name(request), ""))
    response = redirect(next)
    response.delete_cookie(cookie_name(request))
    return response
