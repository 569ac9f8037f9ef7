from datetime import timedelta

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchyard.accounts.tokens import install_first_tokens
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import BrowserKey, Token
from tests.accounts.test_people import on_sqlite
from tests.support.api import ADMIN_TOKEN, bearer
from tests.support.projects import (
    accept,
    client_with,
    invitation_code,
    new_person,
    new_project,
    signed_in,
)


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


def make(client, role, query="", **fields):
    """The new token as the API shows it, or the status of the refusal."""
    reply = client.post(f"/tokens{query}", json={"name": "new", "role": role, **fields})
    return reply.json() if reply.is_success else reply.status_code


@on_sqlite
def test_only_a_server_admin_who_names_no_project_makes_a_server_admin(api):
    vision = new_project(api, "vision")
    boss = new_person(api, "Boss", "admin")
    made = [
        make(api, "admin"),
        make(api, "admin", project="vision"),
        make(api, "admin", "?project=default"),
        make(vision, "admin"),
        make(boss, "admin", is_personal=False),
        make(boss, "admin", all_projects=True),
    ]
    statuses = [client_with(api, each["token"]).get("/people").status_code for each in made]
    assert statuses == [200, 403, 403, 403, 403, 403]
    assert (make(vision, "node"), make(boss, "node")) == (403, 403)
    assert make(api, "node", project="vision") == make(vision, "viewer", project="default") == 422
    assert {each["project"] for each in vision.get("/tokens").json()["items"]} == {"vision"}


@on_sqlite
def test_a_personal_token_has_no_more_rights_than_what_made_it(api):
    new_project(api, "open", is_public=True)
    ann = new_person(api, "Ann", "submitter")
    assert make(ann, "admin") == make(ann, "viewer", is_personal=False) == 403
    assert make(ann, "admin", all_projects=True) == make(ann, "viewer", project="open") == 403
    strong, weak = make(ann, "submitter"), client_with(api, make(ann, "viewer")["token"])
    assert (strong["owner"], strong["project"]) == ("Ann", "default")
    assert make(weak, "submitter") == make(weak, "viewer", all_projects=True) == 403
    assert weak.delete(f"/tokens/{strong['id']}").status_code == 404
    assert [each["role"] for each in ann.get("/tokens").json()["items"]] == ["viewer", "submitter"]


def test_what_an_expiring_token_makes_ends_with_it(api, sessions):
    def in_days(days):
        return (now() + timedelta(days=days)).isoformat()

    made = make(api, "admin", expires_at=in_days(1))
    brief = client_with(api, made["token"])
    assert make(brief, "viewer")["expires_at"] == made["expires_at"]
    assert make(brief, "viewer", expires_at=in_days(2)) == 422
    assert make(api, "viewer", expires_at=in_days(-1)) == 422
    assert brief.delete("/tokens/2").status_code == 409  # The only admin token that lasts.
    browser, link = signed_in(brief), brief.post("/signin-links").json()["path"]
    code = invitation_code(brief, "Ann")
    with sessions.begin() as session:
        update_where(session, Token, Token.id == made["id"], expires_at=now())
    assert brief.get("/nodes").status_code == browser.get(link).status_code == 401
    assert (is_signed_in(browser), accept(browser, code)) == (False, 404)
