"""Makes projects and people through the API."""

from fastapi.testclient import TestClient

from tests.support.api import bearer


def client_with(api, token):
    return TestClient(api.app, base_url=str(api.base_url), headers=bearer(token))


def project_token(api, project, role="admin"):
    """The secret of a new token that works only in this project."""
    reply = api.post("/tokens", json={"name": f"{role} token", "role": role, "project": project})
    assert reply.status_code == 201, reply.text
    return reply.json()["token"]


def new_project(api, name, role="admin", **fields):
    """Creates a project, and returns a client of the API with a token of that project."""
    reply = api.post("/projects", json={"name": name, **fields})
    assert reply.status_code == 201, reply.text
    return client_with(api, project_token(api, name, role))


def signed_in(client):
    """A client of the pages, signed in with the token of this client of the API."""
    pages = TestClient(client.app)
    pages.post("/signin", data={"token": client.headers["authorization"].removeprefix("Bearer ")})
    return pages


def invitation_code(api, name, role="submitter", **fields):
    reply = api.post("/invitations", json={"name": name, "role": role, **fields})
    assert reply.status_code == 201, reply.text
    return code_of(reply)


def code_of(reply):
    return reply.json()["path"].partition("code=")[2]


def accept(browser, code):
    """Accepts an invitation in this client's browser session. Returns the reply's status."""
    url = browser.base_url.join("/invitation")
    return browser.post(url, data={"code": code}, follow_redirects=False).status_code


def new_browser(api):
    """A client of the API that has no token, and keeps its cookies."""
    return TestClient(api.app, base_url=str(api.base_url))


def new_person(api, name, role="submitter", **fields):
    """Invites a person, and returns a client of the API with their browser session."""
    browser = new_browser(api)
    assert accept(browser, invitation_code(api, name, role, **fields)) == 303
    return browser
