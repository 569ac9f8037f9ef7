"""Signs in against an OpenID Connect provider on loopback."""

import httpx2
import pytest

from benchyard.core.errors import BadInput
from benchyard.core.settings import load_settings
from tests.accounts.test_people import id_of, on_sqlite, roles
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET, new_key, running_provider
from tests.support.projects import code_of, invitation_code, new_browser, new_person, new_project

ANN = {"email": "Ann@example.org", "email_verified": True, "name": "Ann Lee"}
UNA = ANN | {"email_verified": False, "name": "Una"}
ACCOUNTS = {"ann": ANN, "successor": ANN, "unverified": UNA}


@pytest.fixture
def provider(settings):
    with running_provider(ACCOUNTS) as running:
        settings.oidc_issuer = running.issuer
        settings.oidc_client_id, settings.oidc_client_secret = CLIENT_ID, CLIENT_SECRET
        yield running


def callback_after_provider(browser, subject, query="", **changes):
    """The address to which the provider sends the browser back."""
    start = browser.get(f"http://testserver/signin/oidc{query}", follow_redirects=False)
    url = httpx2.URL(start.headers["location"]).copy_merge_params(changes)
    # Loading the system's certificates would take most of the time, and plain HTTP needs none.
    reply = httpx2.post(url, data={"sub": subject}, trust_env=False, verify=False)
    return reply.headers["location"]


def sign_in(api, subject, query="", **changes):
    browser = new_browser(api)
    browser.get(callback_after_provider(browser, subject, query, **changes), follow_redirects=False)
    return browser


@on_sqlite
def test_the_provider_lets_in_only_those_who_were_invited(api, provider):
    assert roles(sign_in(api, "ann")) is None
    vision = new_project(api, "vision")
    kept = new_person(vision, "A.", email="ann@example.org")
    invitation_code(api, "Ann", "viewer", email="ann@example.org")
    assert roles(sign_in(api, "unverified")) is None

    both = {"default": "viewer", "vision": "submitter"}
    assert (roles(sign_in(api, "ann")), roles(kept)) == (both, None)
    assert roles(sign_in(api, "successor")) is None  # The address is the same, but not the subject.
    api.patch(f"/people/{id_of(api, 'Ann Lee')}", json={"email": None}).raise_for_status()
    assert roles(sign_in(api, "ann")) == both
    api.delete(f"/people/{id_of(api, 'Ann Lee')}").raise_for_status()
    assert roles(sign_in(api, "ann")) is None


@on_sqlite
def test_a_link_ties_an_identity_that_has_no_verified_address(api, provider):
    vision = new_project(api, "vision")
    new_person(vision, "Bob")
    link = code_of(vision.post(f"/people/{id_of(api, 'Bob')}/signin-links"))
    assert roles(sign_in(api, "unverified", f"?invitation={link}")) is None
    sign_in(api, "unverified", f"?invitation={invitation_code(api, 'Una')}")
    assert roles(sign_in(api, "unverified")) == {"default": "submitter"}


@on_sqlite
def test_a_reply_that_is_forged_or_meant_for_another_sign_in_is_refused(api, provider):
    invitation_code(api, "Ann", email="ann@example.org")
    assert roles(sign_in(api, "ann", code_challenge="another")) is None
    for change in [{"nonce": "other"}, {"aud": "other"}, {"iss": "https://a.example"}, {"exp": 1}]:
        provider.id_token_changes = change
        assert roles(sign_in(api, "ann")) is None, change
    provider.id_token_changes, provider.signing_key = {}, new_key()
    assert roles(sign_in(api, "ann")) is None

    provider.signing_key, provider.has_profile_in_id_token = provider.published_key, False
    first, second = new_browser(api), new_browser(api)
    callback = callback_after_provider(first, "ann", "?next=/runs")
    callback_after_provider(second, "ann")
    assert (second.get(callback).status_code, roles(second)) == (403, None)
    assert first.get(callback, follow_redirects=False).headers["location"] == "/runs"
    assert first.get(callback).status_code == 403


def test_a_provider_needs_https_and_a_client_id(monkeypatch):
    for issuer, field in [("http://id.example", "ISSUER"), ("https://id.example", "CLIENT_ID")]:
        monkeypatch.setenv("BENCHYARD_OIDC_ISSUER", issuer)
        with pytest.raises(BadInput, match=f"^BENCHYARD_OIDC_{field}"):
            load_settings()
