from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import Invitation
from tests.support.projects import (
    accept,
    client_with,
    code_of,
    invitation_code,
    new_browser,
    new_person,
    new_project,
)

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
BATCH = {"hardware": "Box", "run": "r", "results": [{"name": "a", "samples": [1]}]}


def roles(client):
    """The client's role in each project, or None if it is signed out."""
    reply = client.get("/projects")
    return {p["name"]: p["role"] for p in reply.json()["items"]} if reply.is_success else None


def id_of(api, name):
    return next(each["id"] for each in api.get("/people").json()["items"] if each["name"] == name)


def own_token(person, role="submitter", **fields):
    reply = person.post("/tokens", json={"name": "laptop", "role": role, **fields})
    return client_with(person, reply.raise_for_status().json()["token"])


def test_a_person_joins_works_and_is_removed(api):
    new_project(api, "vision")
    code = invitation_code(api, "Ann <b>", email="Ann@Example.org", project="vision")
    ann, scanner = new_browser(api), new_browser(api)
    page = scanner.get(f"http://testserver/invitation?code={code}")
    assert "Ann &lt;b&gt;" in page.text
    assert (roles(scanner), accept(ann, code), accept(scanner, code)) == (None, 303, 404)
    assert roles(ann) == {"vision": "submitter"}

    token, ann_id = own_token(ann), id_of(api, "Ann <b>")
    run_id = token.post("/results", json=BATCH).raise_for_status().json()["run_id"]
    api.put(f"/members/{ann_id}", json={"role": "viewer", "project": "vision"}).raise_for_status()
    assert token.post("/results", json=BATCH).status_code == 403
    lost = code_of(api.post(f"/people/{ann_id}/signin-links"))
    waiting = invitation_code(api, "Ann", email="ann@example.org")

    assert api.delete(f"/people/{ann_id}").json()["email"] == "ann@example.org"
    assert (roles(ann), token.post("/results", json=BATCH).status_code) == (None, 401)
    assert (accept(ann, lost), accept(ann, waiting)) == (404, 404)
    assert api.get("/people").json()["items"] == []
    assert api.get(f"/runs/{run_id}").json()["author"] == "Ann <b>"


@on_sqlite
def test_an_invitation_ends_with_its_time_its_revocation_or_its_makers_rights(api, sessions):
    boss, guest = new_person(api, "Boss", "admin"), new_browser(api)
    replaced = invitation_code(boss, "Ann", email="ann@example.org")
    revoked = invitation_code(boss, "Ann", email="ann@example.org")
    [listed] = boss.get("/invitations").json()["items"]
    boss.delete(f"/invitations/{listed['id']}").raise_for_status()
    expired, orphaned = invitation_code(api, "Old"), invitation_code(boss, "Bob")
    with sessions.begin() as session:
        old = Invitation.name == "Old"
        update_where(session, Invitation, old, expires_at=now() - timedelta(seconds=1))
    api.put(f"/members/{id_of(api, 'Boss')}", json={"role": "submitter"}).raise_for_status()
    assert [accept(guest, code) for code in (replaced, revoked, expired, orphaned)] == [404] * 4
    refused = api.post("/invitations", json={"name": "ann@example.org", "email": "Ann"})
    assert [each["field"] for each in refused.json()["errors"]] == ["name", "email"]


@on_sqlite
def test_a_projects_admin_learns_and_changes_nothing_outside_the_project(api):
    vision, speech = new_project(api, "vision"), new_project(api, "speech")
    new_person(api, "Sam", email="sam@example.org", project="speech")
    invitation_code(speech, "Sue")
    sam_id, sue_id = id_of(api, "Sam"), speech.get("/invitations").json()["items"][0]["id"]
    api.post(f"/people/{sam_id}/signin-links?project=vision").raise_for_status()
    assert (
        vision.get("/members").json()["items"] == vision.get("/invitations").json()["items"] == []
    )
    for method, path, hidden_id in [
        ("PUT", "/members/{}", sam_id),
        ("DELETE", "/members/{}", sam_id),
        ("POST", "/people/{}/signin-links", sam_id),
        ("DELETE", "/invitations/{}", sue_id),
        ("DELETE", "/tokens/{}", speech.get("/tokens").json()["items"][0]["id"]),
    ]:
        hidden, missing = (
            vision.request(method, path.format(each), json={"role": "viewer"})
            for each in (hidden_id, 999)
        )
        assert hidden.status_code == 404
        assert hidden.json()["detail"] == missing.json()["detail"].replace("999", str(hidden_id))
    assert vision.post("/invitations", json={"name": "Me", "is_admin": True}).status_code == 403
    # Inviting Sam's address makes another person, and gives no sign-in as Sam.
    assert roles(new_person(vision, "Sam", email="sam@example.org")) == {"vision": "submitter"}
    api.put(f"/members/{sam_id}?project=vision", json={"role": "viewer"}).raise_for_status()
    assert vision.post(f"/people/{sam_id}/signin-links").status_code == 403


@on_sqlite
def test_a_sign_in_that_a_projects_admin_kept_never_reaches_further(api):
    vision, speech = new_project(api, "vision"), new_project(api, "speech")
    kept = new_person(vision, "Ann", email="ann@example.org")  # The admin opens the link.
    kept_token, ann_id = own_token(kept, all_projects=True), id_of(api, "Ann")
    ann = new_browser(api)
    accept(ann, code_of(vision.post(f"/people/{ann_id}/signin-links")))
    kept_link = code_of(vision.post(f"/people/{ann_id}/signin-links"))
    assert api.put(f"/members/{ann_id}?project=speech", json={"role": "viewer"}).status_code == 409
    assert api.patch(f"/people/{ann_id}", json={"is_admin": True}).status_code == 409

    code = invitation_code(speech, "Ann", "viewer")
    assert (
        "revokes your personal tokens" in ann.get(f"http://testserver/invitation?code={code}").text
    )
    accept(ann, code)
    assert roles(ann) == {"speech": "viewer", "vision": "submitter"}
    assert (roles(kept), roles(kept_token), accept(kept, kept_link)) == (None, None, 404)
    assert vision.post(f"/people/{ann_id}/signin-links").status_code == 403
    assert ann.post("/runs", json={"suite": "quick"}).json()["errors"][0]["field"] == "project"

    promoted = new_person(api, "Ann Lee", email="ann@example.org", is_admin=True)
    assert (id_of(promoted, "Ann Lee"), roles(ann)) == (ann_id, None)


@on_sqlite
def test_a_second_invitation_adds_a_role_but_is_no_sign_in(api):
    ann = new_person(api, "Ann", email="ann@example.org")
    vision, forwarded_to = new_project(api, "vision"), new_browser(api)
    accept(forwarded_to, invitation_code(api, "Ann", email="ann@example.org", project="vision"))
    assert (roles(forwarded_to), roles(ann)) == (None, dict.fromkeys(roles(api), "submitter"))

    token, ann_id = own_token(ann, project="vision"), id_of(api, "Ann")
    vision.delete(f"/members/{ann_id}").raise_for_status()
    assert (roles(token), roles(ann)) == (None, {"default": "submitter"})
    api.delete(f"/members/{ann_id}").raise_for_status()
    assert roles(ann) is None


def test_the_server_always_keeps_an_admin(api):
    admins = [new_person(api, name, is_admin=True) for name in ("Ann", "Bob")]
    ids = [id_of(api, "Ann"), id_of(api, "Bob")]
    [shared] = [each for each in api.get("/tokens").json()["items"] if each["role"] == "admin"]
    admins[0].delete(f"/tokens/{shared['id']}").raise_for_status()
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda n: admins[n].delete(f"/people/{ids[1 - n]}"), (0, 1)))
    [winner] = [n for n in (0, 1) if replies[n].is_success]
    last, own_path = admins[winner], f"/people/{ids[winner]}"
    assert last.delete(own_path).status_code == 409
    assert last.patch(own_path, json={"is_admin": False}).status_code == 409
    assert last.get("/people").json()["items"][0]["is_admin"]
