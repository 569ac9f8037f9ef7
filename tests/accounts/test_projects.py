import re

from tests.support.projects import new_project, signed_in


def names(client):
    return [project["name"] for project in client.get("/projects").json()["items"]]


def test_a_token_sees_only_its_own_project(api):
    vision = new_project(api, "vision")
    assert (names(api), names(vision)) == (["default", "vision"], ["vision"])
    assert vision.post("/projects", json={"name": "more"}).status_code == 403


def test_a_page_keeps_its_project_in_links_forms_and_redirects(api, pages):
    assert "project" not in pages.get("/runs").text
    new_project(api, "Vision")
    page = pages.get("/series?project=vision").text
    assert 'href="/runs?project=Vision"' in page
    assert 'href="/series?project=default"' in page  # The switcher.
    assert re.search(r'<form[^>]*/series[^>]*><input type="hidden" name="project" value="Vis', page)
    assert 'action="/submit?project=Vision"' in pages.get("/submit?project=Vision").text
    reply = pages.post("/tokens/1/revoke?project=Vision", follow_redirects=False)
    assert reply.headers["location"] == "/tokens?project=Vision"


def test_a_form_of_an_older_sign_in_writes_into_no_other_project(api):
    pages = signed_in(new_project(api, "vision"))
    reply = pages.post("/submit", data={"suite": "quick"}, headers={"Origin": "http://testserver"})
    assert reply.status_code == 403
    assert "Load it again" in reply.text
