from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import signin, tokens
from benchyard.db.tables.accounts import Token
from benchyard.web.auth import READERS, Caller, cookie_name, refuse_cross_site
from benchyard.web.context import Database
from benchyard.web.forms import redirect
from benchyard.web.templates import render

router = APIRouter()
SAME_SITE = Depends(refuse_cross_site)


def _signed_in(request: Request, session: Session, token: Token, next_path: str) -> Response:
    response = redirect(next_path)
    response.set_cookie(
        cookie_name(request),
        signin.issue_key(session, token, "cookie"),
        max_age=int(signin.LIFETIMES["cookie"].total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response


@router.get("/signin")
def open_link(
    request: Request, session: Database, caller: Caller, code: str = "", next: str = "/"
) -> Response:
    if token := code and signin.redeem_code(session, code):
        return _signed_in(request, session, token, next)
    if caller and caller.role in READERS:
        return redirect(next)
    error = "This link was already used, or is over an hour old." if code else None
    return render(request, "signin.html", 401 if code else 200, error=error, next=next)


@router.post("/signin", dependencies=[SAME_SITE])
def sign_in(
    request: Request,
    session: Database,
    token: Annotated[str, Form()] = "",
    next: Annotated[str, Form()] = "/",
) -> Response:
    found = tokens.find(session, token.strip())
    if found and found.role in READERS:
        return _signed_in(request, session, found, next)
    error = "That token is unknown, was revoked, or is meant for nodes."
    return render(request, "signin.html", 401, error=error, next=next)


@router.post("/signout", dependencies=[SAME_SITE])
def sign_out(request: Request, session: Database) -> Response:
    signin.discard_key(session, request.cookies.get(cookie_name(request), ""))
    response = redirect("/signin")
    response.delete_cookie(cookie_name(request))
    return response
