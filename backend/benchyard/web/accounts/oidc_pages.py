"""Signing in by OpenID Connect."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from benchyard.accounts import admitting
from benchyard.accounts.tokens import new_secret
from benchyard.core.errors import Forbidden, NotFound
from benchyard.core.settings import Settings
from benchyard.web.accounts.cookies import set_private_cookie, signed_in
from benchyard.web.accounts.pages import signin_page
from benchyard.web.auth import cookie_name, refuse_cross_site
from benchyard.web.context import Config, Database, site_address
from benchyard.web.project_links import start_page

router = APIRouter(prefix="/signin/oidc")
_TIME_TO_SIGN_IN = timedelta(minutes=15)
_MAX_NEXT_LENGTH = 1500  # A browser drops a cookie of more than 4 kB.


@router.get("")
def go_to_provider(
    request: Request, settings: Config, next: str = "/", invitation: str = ""
) -> Response:
    _require_provider(settings)
    from benchyard.accounts import oidc

    if invitation:  # Otherwise a link on another site could make its reader accept one.
        refuse_cross_site(request)
    secret = new_secret()
    response = RedirectResponse(oidc.authorization_url(settings, _callback(request), secret), 303)
    kept = {"secret": secret, "invitation": invitation, "next": next}
    if len(urlencode(kept)) > _MAX_NEXT_LENGTH:
        del kept["next"]
    set_private_cookie(request, response, _cookie(request), urlencode(kept), _TIME_TO_SIGN_IN)
    return response


@router.get("/callback")
def return_from_provider(
    request: Request, session: Database, settings: Config, state: str = "", code: str = ""
) -> Response:
    _require_provider(settings)
    from benchyard.accounts import oidc

    kept = dict(parse_qsl(request.cookies.get(_cookie(request), "")))
    next_path = kept.get("next", "/")
    try:
        identity = oidc.identify(settings, _callback(request), kept.get("secret", ""), state, code)
        token, project = admitting.accept_identity(session, identity, kept.get("invitation"))
    except (Forbidden, NotFound) as error:
        response = signin_page(request, session, next_path, str(error), 403)
    else:
        assert token, "the provider has said who this is"
        path = start_page(project) if next_path == "/" else next_path
        response = signed_in(request, session, token, path)
    response.delete_cookie(_cookie(request))
    return response


def _require_provider(settings: Settings) -> None:
    if not settings.oidc_issuer:
        raise NotFound("This server has no identity provider; see BENCHYARD_OIDC_ISSUER.")


def _callback(request: Request) -> str:
    return f"{site_address(request)}/signin/oidc/callback"


def _cookie(request: Request) -> str:
    return f"{cookie_name(request)}_oidc"
