from datetime import timedelta

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchyard.accounts.tokens import install_first_tokens
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import BrowserKey, Token
from tests.support.api import ADMIN_TOKEN, bearer


def is_signed_in(browser):
    return browser.get("/nodes", follow_redirects=False).status_code == 200


def test_a_secret_is_shown_once_and_never_stored(api, sessions):
    secret = api.post("/tokens", json={"name": "ci", "role": "viewer"}).json()["token"]
    assert api.get("/nodes", headers=bearer(secret)).status_code == 200
    assert secret not in api.get("/tokens").text
    with sessions() as session:
        stored = str(session.execute(sa.select(Token.__table__)).all())
    assert secret not in stored
    assert ADMIN_TOKEN not in stored


def test_revoking_a_token_ends_its_calls_and_its_browsers(app, api):
    token = api.post("/tokens", json={"name": "ci", "role": "viewer"}).json()
    browser = TestClient(app)
    browser.post("/signin", data={"token": token["token"]})
    assert is_signed_in(browser)
    api.delete(f"/tokens/{token['id']}")
    assert not is_signed_in(browser)
    assert api.get("/nodes", headers=bearer(token["token"])).status_code == 401


def test_a_new_admin_token_setting_retires_the_old_value(api, settings, sessions):
    with sessions.begin() as session:
        install_first_tokens(session, settings.model_copy(update={"admin_token": "a-new-secret"}))
    assert api.get("/nodes").status_code == 401
    assert api.get("/nodes", headers=bearer("a-new-secret")).status_code == 200


def test_a_link_signs_in_once_and_holds_no_token(app, api):
    path = api.post("/signin-links").json()["path"]
    first, second = TestClient(app), TestClient(app)
    cookie = first.get(path, follow_redirects=False).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert ADMIN_TOKEN not in path + cookie
    assert second.get(path).status_code == 401
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_an_old_link_signs_no_one_in(app, api, sessions):
    path = api.post("/signin-links").json()["path"]
    with sessions() as session:
        update_where(session, BrowserKey, expires_at=now() - timedelta(seconds=1))
        session.commit()
    assert TestClient(app).get(path).status_code == 401


def test_signing_out_ends_the_cookie_on_the_server(app, pages):
    copy = TestClient(app, cookies=dict(pages.cookies))
    assert is_signed_in(copy)
    pages.post("/signout")
    assert not is_signed_in(copy)


def test_signing_in_leads_nowhere_but_here(app):
    targets = {"/runs/1?units=MiB": "/runs/1?units=MiB", "//a.example": "/", "/\\a.example": "/"}
    for asked, expected in targets.items():
        form = {"token": ADMIN_TOKEN, "next": asked}
        reply = TestClient(app).post("/signin", data=form, follow_redirects=False)
        assert reply.headers["location"] == expected


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://testserver:81"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_post_from_another_site_is_refused(api, pages, headers):
    assert pages.post("/submit", data={"suite": "quick"}, headers=headers).status_code == 403
    assert api.get("/jobs").json()["items"] == []
