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
