"""Asks an OpenID Connect provider who someone is, by the code flow with state, nonce and PKCE.

The browser keeps one secret in a cookie, from which all three values are derived. So the server
stores nothing for a visitor, and nobody can finish a sign-in that another browser began.

Import this module only when it is needed, since Authlib takes time and memory to load.
"""

import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from benchyard.accounts.admitting import Identity
from benchyard.accounts.people import normal_email
from benchyard.accounts.tokens import hash_secret
from benchyard.core.errors import Busy, Forbidden
from benchyard.core.settings import Settings
from benchyard.core.text import MAX_LABEL, is_printable

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5


class _Provider(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Client


def authorization_url(settings: Settings, callback_url: str, secret: str) -> str:
    values = {name: _derived(secret, name) for name in ("state", "nonce", "code_verifier")}
    with _provider(settings) as provider:
        return str(provider.create_authorization_url(callback_url, **values)["url"])


def identify(settings: Settings, callback_url: str, secret: str, state: str, code: str) -> Identity:
    if not secret or state != _derived(secret, "state"):
        raise Forbidden("This sign-in took too long, or began in another browser. Start again.")
    if not code:
        raise Forbidden("The sign-in was cancelled, or the provider refused it.")
    with _provider(settings) as provider:
        verifier = _derived(secret, "code_verifier")
        token = provider.fetch_access_token(callback_url, code=code, code_verifier=verifier)
        claims = provider.parse_id_token(token, _derived(secret, "nonce"))
        if claims is None or not (claims["sub"] and is_printable(str(claims["sub"]))):
            raise ValueError("the reply has no ID token with a subject")
        profile = claims
        # Some providers keep the address out of the ID token.
        if "email_verified" not in claims and provider.server_metadata.get("userinfo_endpoint"):
            profile = provider.userinfo(token={**token, "userinfo": claims})
    name = _name(profile) or _name(claims)
    return Identity(claims["iss"], str(claims["sub"]), name, _verified_email(profile))


@contextmanager
def _provider(settings: Settings) -> Iterator[_Provider]:
    """Reads the provider's configuration and keys anew each time, so that none is ever outdated."""
    issuer = str(settings.oidc_issuer).rstrip("/")
    options = {"scope": "openid email profile", "code_challenge_method": "S256"}
    try:
        yield _Provider(
            FrameworkIntegration("oidc"),
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{issuer}/.well-known/openid-configuration",
            client_kwargs=options | {"timeout": _TIMEOUT_SECONDS, "verify": _tls_context()},
        )
    except httpx2.HTTPError as error:
        log.warning("cannot reach the identity provider %s: %s", issuer, error)
        raise Busy("The identity provider does not answer. Try again shortly.") from None
    except (AuthlibBaseError, JoseError, ValueError, RuntimeError) as error:
        log.warning("a sign-in through %s failed: %r", issuer, error)
        raise Forbidden("The provider's reply was not valid; the server's log says why.") from None


@cache
def _tls_context() -> ssl.SSLContext:
    """Authlib makes a client for each call, and each would load the certificates again."""
    return httpx2.create_ssl_context()


def _derived(secret: str, purpose: str) -> str:
    return hash_secret(f"{purpose} {secret}")


def _name(claims: Mapping[str, Any]) -> str | None:
    """Never an e-mail address, because visitors of a public project see names."""
    name = str(claims.get("name") or "").strip()[:MAX_LABEL]
    return name if name and is_printable(name) and "@" not in name else None


def _verified_email(claims: Mapping[str, Any]) -> str | None:
    is_verified = claims.get("email_verified") in (True, "true")  # Amazon Cognito sends text.
    return normal_email(str(claims.get("email", ""))) if is_verified else None
