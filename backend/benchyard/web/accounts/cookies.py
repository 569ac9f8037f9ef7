"""Sets the cookies of signing in."""

from datetime import timedelta

from fastapi import Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import signin
from benchyard.db.tables.accounts import Token
from benchyard.web.auth import cookie_name
from benchyard.web.forms import redirect


def set_private_cookie(
    request: Request, response: Response, name: str, value: str, lifetime: timedelta
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(lifetime.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )


def signed_in(request: Request, session: Session, token: Token, next_path: str) -> Response:
    """Ends the browser's former session, starts one with the token's rights, and redirects."""
    response, name = redirect(next_path), cookie_name(request)
    signin.discard_key(session, request.cookies.get(name, ""))
    secret = signin.issue_key(session, token, "cookie")
    set_private_cookie(request, response, name, secret, signin.LIFETIMES["cookie"])
    return response
