"""A small OpenID Connect provider on loopback.

It checks PKCE, and a test can make it forge its ID tokens or keep the profile out of them.
oidc-provider-mock 0.3.4 does none of that, and does not run with Authlib 1.10.
"""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT_ID, CLIENT_SECRET = "benchyard", "a-secret"


class Provider(HTTPServer):
    """Posting the field `sub` to the authorization URL signs that account in."""

    def __init__(self, accounts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.accounts, self.grants = accounts, {}
        self.published_key = self.signing_key = new_key()
        self.id_token_changes = {}
        self.has_profile_in_id_token = True

    def configuration(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "userinfo_endpoint": f"{self.issuer}/userinfo",
            "jwks_uri": f"{self.issuer}/keys",
            "id_token_signing_alg_values_supported": ["ES256"],
        }

    def exchange(self, form, authorization):
        """Returns the tokens for a code, or None if the request is not that of its client."""
        grant = self.grants.pop(form["code"], {})
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        login = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if (grant.get("code_challenge"), grant.get("redirect_uri"), authorization) != (
            base64.urlsafe_b64encode(digest).decode().rstrip("="),
            form["redirect_uri"],
            f"Basic {login}",
        ):
            return None
        claims = {"iss": self.issuer, "sub": grant["sub"], "aud": CLIENT_ID}
        claims |= {"nonce": grant["nonce"], "iat": int(time.time()), "exp": int(time.time()) + 600}
        if self.has_profile_in_id_token:
            claims |= self.accounts[grant["sub"]]
        header = {"alg": "ES256", "kid": "only"}
        id_token = jwt.encode(header, claims | self.id_token_changes, self.signing_key)
        return {"id_token": id_token, "access_token": grant["sub"], "token_type": "Bearer"}


def new_key():
    return ECKey.generate_key("P-256", {"kid": "only"})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        match url.path:
            case "/.well-known/openid-configuration":
                self._reply(200, provider.configuration())
            case "/keys":
                self._reply(200, {"keys": [provider.published_key.as_dict(private=False)]})
            case "/userinfo":
                subject = self.headers["Authorization"].removeprefix("Bearer ")
                self._reply(200, {"sub": subject, **provider.accounts[subject]})

    def do_POST(self):
        provider, url = self.server, urlsplit(self.path)
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if url.path == "/authorize":
            grant, code = dict(parse_qsl(url.query)) | form, secrets.token_hex()
            provider.grants[code] = grant
            query = urlencode({"code": code, "state": grant["state"]})
            self._reply(302, {}, Location=f"{grant['redirect_uri']}?{query}")
        else:
            tokens = provider.exchange(form, self.headers["Authorization"])
            self._reply(200 if tokens else 400, tokens or {"error": "invalid_grant"})

    def _reply(self, status, body, **headers):
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@contextmanager
def running_provider(accounts):
    with Provider(accounts) as provider:
        thread = threading.Thread(target=provider.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield provider
        finally:
            provider.shutdown()
            thread.join()
