"""Runs and jobs show their author, branch and commit, and lists filter by them."""

from datetime import timedelta

import pytest

from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import Membership, Token, User
from benchyard.db.tables.projects import Project
from benchyard.db.tables.results import Samples
from benchyard.schedules.tasks import fire_due
from tests.support.api import job, submit
from tests.support.projects import client_with, project_token

SHA, PARENT = "ab12" * 10, "cd34" * 10


def person(api, sessions, name):
    client = client_with(api, project_token(api, "default", "submitter"))
    with sessions.begin() as session:
        user = User(name=name, memberships=[Membership(project_id=1, role="submitter")])
        session.add(user)
        session.flush()
        unowned = (Token.name == "submitter token", Token.user_id.is_(None))
        update_where(session, Token, *unowned, user_id=user.id)
    return client


def ids(api, path):
    """Reads the list one item at a time."""
    pages = [api.get(f"{path}&limit=1").json()]
    while cursor := pages[-1]["next"]:
        pages.append(api.get(f"{path}&limit=1&cursor={cursor}").json())
    return [each["id"] for page in pages for each in page["items"]]


def test_a_run_keeps_its_commit_through_reruns_and_lists_filter_by_it(api, pages, node, sessions):
    with sessions.begin() as session:
        update_where(session, Project, repository_url="https://example.org/acme/sort")
    submit(api, tags={"branch": "main", "os": "linux"})
    git = {"commit": SHA, "branch": "<b>fix", "parents": [PARENT]}
    request = {"workload": "stream", "params": {"elements": [1, 2]}, "tags": {"os": "linux"}}
    api.post("/runs", json=request | {"git": git})
    again = person(api, sessions, "Ada").post("/runs/2/rerun").json()
    submit(api)

    for shown in (again, again["jobs"][0]):
        assert {name: shown[name] for name in git} == git
        assert shown["author"] == "Ada"
        assert shown["commit_url"] == f"https://example.org/acme/sort/commit/{SHA}"
    for path in ("/runs", "/runs/3", "/jobs/4", "/"):
        text = pages.get(path).text
        assert all(part in text for part in ("Ada", "&lt;b&gt;fix", again["commit_url"])), path
    assert ids(api, "/runs?branch=refs/heads/main") == [4, 1]
    assert ids(api, "/runs?branch=<b>fix") == [3, 2]
    assert ids(api, f"/runs?tag=os=linux&tag=commit={SHA}") == [3, 2]
    assert ids(api, "/jobs?tag=os=linux") == [5, 4, 3, 2, 1]
    assert ids(api, "/jobs?branch=main&state=queued") == [6, 1]

    moved = api.patch("/runs/3", json={"tags": {"branch": "other", "commit": None}}).json()
    assert (moved["branch"], moved["commit"]) == ("other", None)
    refused = api.post("/runs", json=request | {"git": git, "tags": {"branch": "main"}})
    assert (refused.status_code, "git.branch" in refused.text) == (422, True)
    pages.post("/submit", data={"workload": "stream", "kernels": "copy", "git.commit": PARENT})
    assert api.get("/runs/5").json()["commit"] == PARENT


def test_an_exclusion_keeps_its_author_and_pruned_samples_say_so(api, pages, node, sessions):
    ada, bob = person(api, sessions, "Ada"), person(api, sessions, "Bob")
    first = node.run(api, params={"kernels": ["copy", "mul"]})["results"][0]["id"]

    def excluders():
        return [result["excluded_by"] for result in job(api, 1)["results"]]

    for client in (ada, bob):
        client.patch(f"/results/{first}", json={"is_excluded": True})
    assert "Ada excluded copy." in pages.get("/jobs/1").text
    for client in (bob, ada):
        assert client.patch("/runs/1", json={"is_excluded": True}).json()["excluded_by"] == "Bob"
    assert excluders() == ["Ada", "Bob"]
    assert ada.patch("/runs/1", json={"is_excluded": False}).json()["excluded_by"] is None
    assert excluders() == ["Ada", None]

    with sessions.begin() as session:
        update_where(session, Samples, packed_seconds=b"")
    assert job(api, 1)["results"][0]["samples"][0]["seconds"] == []
    for path in ("/jobs/1", "/jobs/1/samples.csv"):
        assert "The raw samples were pruned." in pages.get(path).text


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_schedule_runs_as_its_author_and_pauses_when_they_leave(api, node, sessions):
    ada, bob = person(api, sessions, "Ada"), person(api, sessions, "Bob")
    run = {"workload": "stream", "tags": {"branch": "main"}}
    pinned = ada.post(
        "/schedules", json={"cron": "0 3 * * *", "run": run | {"git": {"commit": SHA}}}
    )
    assert "run.git" in pinned.text
    ada.post("/schedules", json={"cron": "0 3 * * *", "run": run})

    def authors_after(days):
        with sessions() as session:
            fire_due(session, now() + timedelta(days=days))
        while claimed := node.claim():
            node.report(claimed)
        return [each["author"] for each in api.get("/runs?branch=main").json()["items"]]

    assert authors_after(1) == ["Ada"]
    with sessions.begin() as session:
        update_where(session, User, User.name == "Ada", removed_at=now())
    assert authors_after(2) == ["Ada"]
    paused = api.get("/schedules/1").json()
    assert paused["is_paused"]
    assert "Ada may no longer submit" in paused["note"]
    assert bob.patch("/schedules/1", json={"is_paused": False}).json()["author"] == "Bob"
    assert authors_after(3) == ["Bob", "Ada"]
