from tests.support.projects import new_project


def names(client):
    return [project["name"] for project in client.get("/projects").json()["items"]]


def test_a_token_sees_only_its_own_project(api):
    vision = new_project(api, "vision")
    assert (names(api), names(vision)) == (["default", "vision"], ["vision"])
    assert vision.post("/projects", json={"name": "more"}).status_code == 403
