from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.forms import hidden_fields

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
TOML = '# Why we run this\n[[cases]]\nworkload = "stream"  # Memory\n'
STREAM, RNN = ({"cases": [{"workload": name}]} for name in ("stream", "rnn"))


def saved_toml(api, name="own"):
    return api.get(f"/suites/{name}").json()["toml"]


@on_sqlite
def test_the_editor_keeps_comments_and_replaces_only_what_it_showed(api, pages):
    def save(editor, toml, **pressed):
        return pages.post(
            "/suites", data=hidden_fields(editor) | {"name": "own", "toml": toml} | pressed
        )

    save(pages.get("/suites?new=true"), TOML.replace("\n", "\r\n"))
    assert saved_toml(api) == TOML
    clash = save(pages.get("/suites?new=true"), TOML + "# New")
    assert (clash.status_code, saved_toml(api)) == (422, TOML)
    assert "a suite named own already exists" in clash.text

    anns, bobs = pages.get("/suites/own"), pages.get("/suites/own")
    assert "# Why we run this" in anns.text
    save(anns, TOML + "# Ann")
    refused = save(bobs, TOML + "# Bob")
    assert saved_toml(api) == TOML + "# Ann"
    assert all(text in refused.text for text in ("changed after you opened", "# Ann", "# Bob"))
    save(refused, TOML + "# Bob", replace_version=api.get("/suites/own").json()["version"])
    assert saved_toml(api) == TOML + "# Bob"


@on_sqlite
def test_a_put_replaces_a_suite_unless_told_not_to(api):
    first = api.put("/suites/own?if_version=none", json=STREAM | {"toml": TOML}).json()
    assert not first["has_replaced"]
    assert api.put("/suites/own", json=STREAM).json()["toml"] == TOML
    assert api.put("/suites/own", json=RNN | {"toml": TOML}).status_code == 422
    assert api.put("/suites/own?if_version=none", json=RNN).status_code == 409
    assert api.put("/suites/own", json=RNN).json()["has_replaced"]
    assert "#" not in saved_toml(api)
    assert api.put(f"/suites/own?if_version={first['version']}", json=STREAM).status_code == 409


def test_of_simultaneous_edits_of_one_version_only_one_is_saved(api):
    path = f"/suites/own?if_version={api.put('/suites/own', json=STREAM).json()['version']}"
    with ThreadPoolExecutor(3) as pool:
        replies = pool.map(lambda text: api.put(path, json=RNN | {"description": text}), "abc")
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409]


@on_sqlite
def test_every_bad_case_of_a_suite_is_named(api):
    cases = [{"workload": "stream", "params": {"threads": count}} for count in (0, 1, -1)]
    errors = api.put("/suites/own", json={"cases": cases}).json()["errors"]
    assert [each["field"] for each in errors] == [f"cases.{n}.params.threads" for n in (0, 2)]


@on_sqlite
def test_saving_the_submit_form_as_a_suite_keeps_what_a_suite_cannot_hold(node, pages):
    typed = {"on": "all", "name": "Big & slow", "tags": "bios=2.1, rack=a4"}
    editor = pages.post(
        "/submit", data={"workload": "stream", "kernels": "dot", "action": "suite"} | typed
    )
    form = pages.post("/suites", data=hidden_fields(editor) | {"name": "own", "toml": TOML})
    assert (form.url.path, dict(form.url.params)) == ("/submit", {"suite": "own"} | typed)
