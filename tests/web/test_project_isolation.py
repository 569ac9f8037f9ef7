"""Walks every route as an outsider, before and after another project does its work.

Whatever the outsider asks, the reply must stay the same. That also catches what a search for the
other project's words would miss: a count, a changed baseline, or a 403 in place of a 404.
"""

import re
from difflib import unified_diff
from itertools import product

import pytest
import sqlalchemy as sa
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from tests.alerts.yard import Yard
from tests.support.api import SimulatedNode
from tests.support.everything import BENCHER_LINE
from tests.support.forms import without_form_ids
from tests.support.projects import client_with, new_person, new_project, project_token, signed_in
from tests.support.repo_jobs import measured, report_repo

# The table whose rows each parameter names.
TABLES = {
    **{"run_id": "runs", "job_id": "jobs", "result_id": "results", "series_id": "series"},
    **{"import_id": "imports", "alert_id": "alerts", "schedule_id": "schedules"},
    **{"destination_id": "webhooks", "delivery_id": "deliveries", "class_id": "hardware"},
    **{"token_id": "tokens", "person_id": "users", "invitation_id": "invitations"},
    **{"dashboard_id": "dashboards", "chart_id": "saved_charts"},
}
TIMES = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*")


def work(api, sessions, node, word, seconds):
    """Leaves rows of every kind, under names that other projects use too, and under `word`."""

    def call(method, path, **request):
        reply = api.request(method, path, **request)
        assert reply.is_success, reply.text
        return reply.json()

    yard = Yard(api, sessions)
    # Nothing is sent, since the test runs no periodic task.
    destination = call("POST", "/notifications", json={"url": "http://127.0.0.1:0/", "name": word})
    call("POST", "/invitations", json={"name": f"{word} guest"})
    new_person(api, f"{word} member")
    for commit in range(7):
        value = seconds * (1 + (commit > 3))
        git = {"commit": f"{word}{commit}", "branch": "main"}
        yard.post([value], ("sort", word), git=git, tags={"ci": "yes"})
    yard.post([seconds], git={"commit": word, "branch": word}, hardware=f"{word} box", source=word)
    node.run(api, {"by_process": [[seconds]], "log": word}, name=word, tags={"ci": word})
    node.run(api, {"measurements": [], "error": word})
    call("PUT", f"/suites/{word}", json={"cases": [{"workload": "stream"}]})
    call(
        "POST", "/dashboards", json={"name": word, "charts": [{"address": f"/compare?name={word}"}]}
    )
    call("POST", "/repos", json={"name": word, "url": f"/srv/{word}"})
    call("POST", "/repos/runs", json={"repo": word})
    report_repo(node, node.claim(), measured=measured(1, sort=seconds))
    call("POST", "/schedules", json={"cron": "0 3 * * *", "run": {"suite": word}})
    call("POST", "/imports", data={"hardware": "CI"}, files={"files": (word, BENCHER_LINE)})
    pair = call("POST", "/pairs", json={"workload": "stream", "b": {"backend": "numpy"}})
    call("POST", f"/runs/{pair['id']}/cancel")
    call("POST", f"/notifications/{destination['id']}/test")
    yard.analyse()
    yard.triage(yard.alerts()[0]["id"], state="acknowledged", note=word)


def last_ids(engine):
    with engine.connect() as connection:
        return {
            name: connection.scalar(sa.text(f"SELECT max(id) FROM {table}"))
            for name, table in TABLES.items()
        }


def requests_of(app, node, own, other):
    """Reads of the outsider's own rows, and reads and writes that name the other project's."""
    names = {"node": node.id, "position": 0, "number": 1}
    ours = own | names | {"name": "ours", "project_name": "default"}
    theirs = other | names | {"name": "hidden", "project_name": "hidden"}
    run, series = other["run_id"], other["series_id"]
    queries = [
        "project=hidden",
        *(f"{name}={run}" for name in ("run", "run_id", "baseline")),
        f"run={own['run_id']}&run={run}",
        f"series={own['series_id']}&series={series}",
        *(f"{name}={other[name]}" for name in ("series_id", "import_id", "schedule_id")),
        f"address=/series/{series}",
        *("tag=ci=yes", "tag=ci=hidden", "branch=hidden", "baseline=commit=hidden1"),
        *(
            "hardware=hidden+box",
            f"hardware={other['class_id']}",
            "source=hidden",
            "repo=hidden",
            "posted=true",
        ),
    ]
    bodies = [
        *({}, {"is_excluded": True}, {"is_archived": True}, {"is_paused": True}, {"note": "x"}),
        *({"name": "x"}, {"url": "/srv/x"}, {"role": "viewer"}, {"to_id": own["series_id"]}),
        *({"address": "/compare"}, {"title": "x"}),
    ]
    for route in iter_route_contexts(app.routes):
        if "/worker" in route.path or route.path.startswith(("/static", "/openapi", "/sign")):
            continue
        own_path, other_path = route.path.format(**ours), route.path.format(**theirs)
        for method in sorted(route.methods - {"HEAD"}):
            if method == "GET":
                known = query_names(route) | {"project"}
                asked = [query for query in queries if query.partition("=")[0] in known]
                yield from ((method, f"{own_path}?{query}", None) for query in ["", *asked])
            else:
                yield method, f"{own_path}?project=hidden", {}
            if other_path != own_path:
                yield from ((method, other_path, body) for body in fitting(route, bodies))


def query_names(route):
    def names(dependant):
        for field in dependant.query_params:
            yield from getattr(field.field_info.annotation, "model_fields", [field.alias])
        for each in dependant.dependencies:
            yield from names(each)

    return set(names(route.dependant))


def fitting(route, bodies):
    """The bodies that get past the route's validation, as far as its fields show."""
    fields = getattr(
        route.body_field and route.body_field.field_info.annotation, "model_fields", {}
    )
    return [body for body in bodies if body.keys() <= fields.keys()]


def replies(clients, requests):
    found = {}
    for (who, client), (method, path, body) in product(clients.items(), requests):
        if who == "visitor" and (method != "GET" or re.search(r"\?(?!project=).", path)):
            continue  # Writes need a token, and the admin has tried the filters.
        reply = client.request(
            method, f"http://testserver{path}", json=body, follow_redirects=False
        )
        assert reply.status_code < 500, (who, method, path)
        found[who, method, path, str(body)] = re.split(
            "[\n,]", f"{reply.status_code},{TIMES.sub('', without_form_ids(reply.text))}"
        )
    return found


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_an_outsider_learns_nothing_of_a_project_from_any_route(app, api, sessions, engine):
    app.state.settings.lease_seconds = 3600  # The node stays online without heartbeats.
    node = SimulatedNode(app, allowed_repos=["/srv/ours", "/srv/hidden"])
    new_project(api, "third")  # The metrics of a server with only one project are not filtered.
    own_admin = client_with(api, project_token(api, "default"))
    work(api, sessions, node, "ours", seconds=1.0)
    assert api.patch("/projects/default", json={"is_public": True}).is_success
    own = last_ids(engine)
    outsiders = {"admin": signed_in(own_admin), "visitor": TestClient(app)}
    requests = list(requests_of(app, node, own, {name: last + 1 for name, last in own.items()}))
    assert len(requests) > 300
    before = replies(outsiders, requests)

    new_project(api, "hidden")
    api.params = {"project": "hidden"}
    work(api, sessions, node, "hidden", seconds=5.0)
    assert all(last > own[name] for name, last in last_ids(engine).items())

    after = replies(outsiders, requests)
    changed = [
        f"{key}: {list(unified_diff(before[key], reply, n=0))[2:6]}"
        for key, reply in after.items()
        if reply != before[key]
    ]
    assert not changed, "\n".join(changed)
