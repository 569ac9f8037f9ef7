import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from benchyard.core.assets import asset_folder
from benchyard.core.moments import now
from benchyard.db import form_posts
from benchyard.db.tables.forms import FormPost
from benchyard.web import repeated_forms
from tests.db.test_backup import contents
from tests.support.api import ADMIN_TOKEN
from tests.support.everything import BENCHER_LINE, use_every_feature
from tests.support.projects import client_with, invitation_code, project_token, signed_in

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
TOKEN = {"name": "ci", "role": "viewer"}
# Entries that make each form that creates something succeed.
ENTRIES = {
    "/submit": {"workload": "stream", "kernels": "dot"},
    "/runs/{run_id}/rerun": {},
    "/jobs/{job_id}/rerun": {},
    "/pairs": {"workload": "stream", "b_backend": "numpy"},
    "/suites": {"name": "new", "toml": '[[cases]]\nworkload = "stream"'},
    "/tokens": TOKEN,
    "/members": {"name": "Cy", "role": "viewer"},
    "/people/{person_id}/signin-link": {},
    "/projects": {"name": "third"},
    "/notifications": {"url": "http://127.0.0.1/hook", "events": "regression"},
    "/notifications/{destination_id}/test": {},
    "/repos": {"name": "merge", "url": "/srv/merge"},
    "/repos/{name}/runs": {"action": "measure"},
    "/imports": {"hardware": "Old"},
    "/imports/{import_id}/undo": {},
    "/schedules/{schedule_id}/delete": {},
}


def with_id(entries):
    return {"form_id": secrets.token_hex(16), **entries}


def secret_of(reply):
    return re.search(r'id="secret">([^<]+)', reply.text)[1]


def token_count(api):
    return sum(token["name"] == "ci" for token in api.get("/tokens").json()["items"])


@on_sqlite
def test_no_route_of_a_page_does_anything_twice(app, api, sessions, engine, pages):
    use_every_feature(app, api, sessions)
    routes = [each for each in iter_route_contexts(app.routes) if "POST" in (each.methods or ())]
    paths = [each.path for each in routes if not each.path.startswith("/api/")]
    is_destructive = re.compile("delete|remove|revoke|undo|signout").search
    succeeded = set()
    for route in sorted(paths, key=lambda path: (path == "/signout", bool(is_destructive(path)))):
        if route == "/tokens/{token_id}/revoke":
            path = "/tokens/3/revoke"  # The first is the admin's own.
        else:
            path = re.sub(r"{\w+}", "1", route.replace("{name}", "sort"))
        files = {"files": ("b.txt", BENCHER_LINE * 3)} if route == "/imports" else None
        post = {"data": with_id(ENTRIES.get(route, {})), "files": files, "follow_redirects": False}
        first, stored = pages.post(path, **post), contents(engine)
        again = pages.post(path, **post)
        assert contents(engine) == stored, route
        assert again.status_code == first.status_code < 500, route
        assert again.headers.get("location") == first.headers.get("location"), route
        if first.status_code < 400:
            succeeded.add(route)
    assert ENTRIES.keys() - succeeded == set()


def test_every_posted_form_of_every_template_gets_an_id():
    for file in (asset_folder("frontend") / "templates").rglob("*.html"):
        text = file.read_bytes()
        posted = re.findall(rb"(?i)method\s*=\s*.?post", text)
        assert len(posted) == len(repeated_forms._POST_FORM.findall(text)), file


@pytest.mark.parametrize(("path", "status"), [("/tokens", 200), ("/projects", 303)])
def test_of_two_copies_that_run_at_once_one_takes_effect(api, pages, monkeypatch, path, status):
    both_have_looked = threading.Barrier(2, timeout=30)
    lookups = iter([both_have_looked.wait] * 2)

    def earlier_reply(session, post):
        found = form_posts.earlier_reply(session, post)
        next(lookups, int)()
        return found

    monkeypatch.setattr(repeated_forms, "earlier_reply", earlier_reply)
    post = {"data": with_id(TOKEN), "follow_redirects": False}
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda _: pages.post(path, **post), range(2)))
    assert [reply.status_code for reply in replies] == [status, status]
    assert [each["name"] for each in api.get(path).json()["items"]].count("ci") == 1
    if path == "/tokens":
        assert secret_of(replies[0]) == secret_of(replies[1])


def test_a_reload_shows_the_same_secret_for_an_hour_and_never_makes_another(
    api, pages, engine, sessions
):
    def expire():
        with sessions.begin() as session:
            session.execute(sa.update(FormPost).values(expires_at=now() - timedelta(seconds=1)))
            form_posts.EXPIRE_FORM_POSTS.run(session)

    form_id = re.search(r'name="form_id" value="(\w+)"', pages.get("/tokens").text)[1]
    assert form_id not in pages.get("/tokens").text
    entries = TOKEN | {"form_id": form_id}
    secret = secret_of(pages.post("/tokens", data=entries))
    assert secret_of(pages.post("/tokens", data=entries)) == secret
    stored = repr(contents(engine))
    assert [each for each in (secret, form_id) if each in stored] == []

    expire()
    late = pages.post("/tokens", data=entries)
    assert (late.status_code, token_count(api)) == (409, 1)
    assert "You already sent this form" in late.text
    expire()
    assert contents(engine)["posted_forms"] == []


@on_sqlite
def test_other_entries_another_page_or_another_caller_make_no_repeat(api, pages):
    entries = with_id(TOKEN)
    other_admin = signed_in(client_with(api, project_token(api, "default")))
    replies = [
        pages.post("/tokens", data=entries),
        pages.post("/tokens", data=entries | {"role": "submitter"}),
        pages.post("/tokens", data=with_id(TOKEN)),
        other_admin.post("/tokens", data=entries),
    ]
    assert len(set(map(secret_of, replies))) == 4


@on_sqlite
def test_a_double_click_on_an_invitation_signs_in_though_the_first_reply_is_lost(app, api):
    entries = with_id({"code": invitation_code(api, "Ann")})
    TestClient(app).post("/invitation", data=entries)
    assert "Signed in as Ann" in TestClient(app).post("/invitation", data=entries).text
    from_elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert (
        TestClient(app).post("/invitation", data=entries, headers=from_elsewhere).status_code == 403
    )


@on_sqlite
def test_a_post_after_the_session_has_ended_leads_back_to_its_form(app):
    browser, page = TestClient(app), "/submit?workload=rnn&hidden=2^6"
    signin = browser.post("/submit", headers={"Referer": f"http://testserver{page}"})
    assert "the form was not sent" in signin.text
    entries = {"token": ADMIN_TOKEN, "next": signin.url.params["next"]}
    assert browser.post("/signin", data=entries).url.params["hidden"] == "2^6"
