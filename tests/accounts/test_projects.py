import json
import re

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import escape
from typer.testing import CliRunner

from benchyard.cli import main
from benchyard.web.project_links import links_in_project
from tests.accounts.test_people import BATCH, id_of, on_sqlite, roles
from tests.support.api import ADMIN_TOKEN
from tests.support.projects import (
    accept,
    invitation_code,
    new_browser,
    new_person,
    new_project,
    signed_in,
)


@pytest.fixture
def command(served, monkeypatch):
    """Runs `benchyard` in this process as the server's admin, and returns all that it prints."""
    monkeypatch.setenv("BENCHYARD_URL", served)
    monkeypatch.setenv("BENCHYARD_TOKEN", ADMIN_TOKEN)

    def run(line):
        done = CliRunner().invoke(main.app, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in line else done.output

    return run


def test_an_admin_changes_the_settings_of_their_project(api):
    vision, visitor = new_project(api, "Vision"), new_browser(api)
    assert api.post("/projects", json={"name": "vision"}).status_code == 409
    assert (roles(vision), roles(visitor)) == ({"Vision": "admin"}, None)
    address = "https://me:secret@example.org/team/code.git"
    changes = {"name": "sight", "is_public": True, "default_branch": "dev"}
    api.patch("/projects/VISION", json={"name": "sight"}).raise_for_status()
    saved = vision.patch("/projects/SIGHT", json=changes | {"repository_url": address}).json()
    assert saved | changes | {"repository_url": "https://example.org/team/code"} == saved
    assert visitor.get("/projects/sight").json() == saved | {"role": "viewer"}
    assert 'href="/?project=sight"' in visitor.get("http://testserver/").text

    refused = vision.patch("/settings", json={"repository_url": "javascript:alert(1)"})
    assert refused.json()["errors"][0]["field"] == "repository_url"
    taken = {"name": "DEFAULT", "is_public": False}
    assert api.patch("/projects/sight", json=taken).status_code == 409
    # A project's admin cannot try names to learn which projects exist.
    tried = [vision.patch("/settings", json=body) for body in (taken, {"name": "free"})]
    assert (tried[0].status_code, tried[0].text) == (403, tried[1].text)
    assert api.patch("/settings", json={"name": "other"}).status_code == 422
    assert vision.get("/settings").json() == saved
    hidden, missing = (vision.get(f"/projects/{name}").text for name in ("default", "nothing"))
    assert hidden == missing.replace("nothing", "default")


def test_only_an_empty_project_can_be_deleted(api):
    typo, ann = new_project(api, "vison"), new_person(api, "Ann", project="vison")
    code = invitation_code(typo, "Bob")
    posted = typo.post("/results", json=BATCH | {"git": {"commit": "abc1234"}}).json()
    assert typo.delete("/projects/vison").status_code == 403
    assert api.delete("/projects/default").status_code == 409
    assert "has runs, imports, series, members." in api.delete("/projects/vison").json()["detail"]

    typo.delete(f"/imports/{posted['id']}").raise_for_status()
    typo.delete(f"/members/{id_of(api, 'Ann')}").raise_for_status()
    api.delete("/projects/vison").raise_for_status()
    assert (roles(api), roles(typo), accept(ann, code)) == ({"default": "admin"}, None, 404)


def test_links_gain_the_project_and_users_text_stays_as_it_is():
    template = '<a title="{0}" href="/runs{1}">{0}</a><script>{2}</script>'
    text = 'it\'s <a href="/x"> <form> href='
    page, expected = (
        template.format(escape(text), query, htmlsafe_json_dumps(text))
        for query in ("", "?project=vision")
    )
    assert links_in_project(page, "vision") == expected


@on_sqlite
def test_anonymous_read_opens_only_the_default_project(api, settings):
    new_project(api, "vision")
    settings.anonymous_read = True
    visitor = new_browser(api)
    assert roles(visitor) == {"default": "viewer"}
    assert visitor.get("/runs?project=vision").status_code == 401


@on_sqlite
def test_a_page_keeps_its_project_in_links_forms_and_redirects(api, pages):
    vision = new_project(api, "Vision")
    page = pages.get("/series?project=vision").text
    assert 'href="/runs?project=Vision"' in page
    assert 'href="/series?project=default"' in page  # The switcher.
    assert re.search(r'<form[^>]*/series[^>]*><input type="hidden" name="project" value="Vis', page)
    assert 'action="/settings?project=Vision"' in pages.get("/settings?project=Vision").text
    for form, name in [({"name": "Vision"}, "Vision"), ({"name": "sight"}, "sight")]:
        reply = pages.post("/settings?project=Vision", data=form, follow_redirects=False)
        assert reply.headers["location"] == f"/settings?saved&project={name}"

    # A tab of `default` stays open while another tab signs in with the other project's token.
    pages = signed_in(vision)
    assert 'href="/?project=sight"' in pages.get("/people?project=sight").text  # A refusal.
    assert "<details" not in pages.get("/settings").text
    reply = pages.post("/submit", data={"suite": "quick"}, headers={"Origin": "http://testserver"})
    assert (reply.status_code, vision.get("/runs").json()["items"]) == (403, [])


@on_sqlite
def test_a_team_is_managed_on_the_pages(api, pages):
    def secret(reply):
        return re.search('id="secret">([^<]*)', reply.text)[1]

    assert pages.post("/projects", data={"name": "vision"}).url.query == b"project=vision"
    assert pages.post("/projects", data={"name": "no name"}).status_code == 422
    link = secret(pages.post("/members?project=vision", data={"name": "Ann", "role": "viewer"}))
    ann = TestClient(api.app)
    assert accept(ann, link.partition("code=")[2]) == 303
    here = f"/people/{id_of(api, 'Ann')}"
    pages.post(f"{here}/roles", data={"in_project": "default", "role": "submitter"})
    assert "submitter in default" in pages.get("/people").text
    assert pages.post(here, data={"name": "Ann", "email": "no address"}).status_code == 422

    form = {"name": "laptop", "role": "submitter", "expires_at": "30"}
    assert ann.post("/tokens?project=vision", data=form).status_code == 422
    assert secret(ann.post("/tokens?project=default", data=form)).startswith("by_")
    assert "/invitation?code=" in secret(pages.post(f"{here}/signin-link"))
    pages.post(f"{here}/remove")
    assert ann.get("/runs").url.path == "/signin"


@on_sqlite
def test_a_lone_user_never_meets_the_word_project(api, pages, node, command):
    node.run(api)
    api.post("/results", json=BATCH).raise_for_status()
    form = {"default_branch": "dev", "repository_url": "git@example.org:me/code"}
    shown = [pages.post("/settings", data=form), TestClient(api.app).get("/")]
    paths = set(re.findall(r'<a [^>]*href="(/[^"]*)"', shown[0].text)) - {"/reference"}
    assert {"/runs", "/members", "/tokens"} <= paths
    shown += map(pages.get, [*paths, "/runs/1", "/series/1", "/runs/99"])
    assert [str(reply.url) for reply in shown if "project" in reply.text.lower()] == []

    lines = [
        "settings",
        "token create a",
        "token create b --role admin",
        "token list",
        "token link",
    ]
    said = "".join(
        map(command, [*lines, "members invite Ann", "members", "runs", "nodes", "alerts"])
    )
    assert "Default branch: dev\nRepository: https://example.org/me/code" in said
    assert "project" not in said.lower()


@on_sqlite
def test_the_command_line_works_in_the_project_that_is_named(api, command, monkeypatch):
    monkeypatch.setenv("BENCHYARD_PROJECT", "vision")
    command("projects create vision")
    command("projects create speech --public")
    for line, project in [
        ("token create a --role admin --days 3", "vision"),
        ("--project speech token create a", "speech"),
        ("token --project speech create a", "speech"),
        ("--project speech token create a --project default", "default"),
        ("token create a", "vision"),
        ("token create a --role node", None),
    ]:
        assert command(f"{line} --json")["project"] == project
    assert "Project: talk" in command("projects edit speech --rename talk --private")
    ann = new_browser(api)
    accept(ann, command("members invite Ann --json")["url"].partition("code=")[2])
    assert "in the project talk" in command(f"members set {id_of(api, 'Ann')} admin --project talk")
    assert "viewer in the project default" in command("members invite Bob --project default")
    assert "viewer in vision, admin in talk" in command("people")
    command(f"members remove {id_of(api, 'Ann')}")
    assert roles(ann) == {"talk": "admin"}


@on_sqlite
def test_finding_the_project_and_the_role_takes_one_query(api, engine):
    new_project(api, "vision")
    ann, statements = new_person(api, "Ann", project="vision"), []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    ann.get("/settings?project=vision").raise_for_status()
    assert len(statements) == 2  # The other finds the session and its person.
