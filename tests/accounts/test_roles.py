import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from benchyard.core.protocol import HOLDER_HEADER
from tests.support.api import JOIN_TOKEN, bearer

EVERYONE = {"nobody", "viewer", "submitter", "admin", "join", "node"}
SUBMITTERS = {"submitter", "admin"}
READERS = {"viewer", *SUBMITTERS}
NAMED_READERS = set(READERS)  # Even where anyone may read.
WORK = "jobs|runs|suites|schedules|alerts|imports|checks|pairs|dashboards"
READS = "workloads|nodes|hardware|series|history|exports|compar|scaling|roofline|rankings"
READS += "|results|metrics|reference|projects|settings|repos|acceptance|precisions"
# The first pattern that matches says who may call a route; a route that matches none fails.
ALLOWED = {
    r"GET /(healthz|readyz|openapi.json|static/.*)|\w+ /(signin.*|signout|invitation)": EVERYONE,
    r"POST /api/v1/worker/join": {"join", "admin"},
    r"\w+ /api/v1/worker.*": {"node"},
    r"\w+ (/api/v1)?/(tokens|webhooks|notifications|members|invitations|people).*": {"admin"},
    r"(POST|PATCH|DELETE) (/api/v1)?/(nodes|hardware|projects).*": {"admin"},
    r"PATCH /api/v1/settings|\w+ /settings": {"admin"},
    r"POST (/api/v1)?/repos/(runs.*|\w+/runs)": SUBMITTERS,
    r"(POST|PATCH|DELETE) (/api/v1)?/repos.*": {"admin"},
    r"POST /api/v1/prune.*": {"admin"},
    r"(POST|PATCH|DELETE) (/api/v1)?/series/.*|GET /series/\d+/rename": SUBMITTERS,
    r"GET /dashboards/(add|\d+/edit)": SUBMITTERS,
    r"POST /api/v1/(signin-links|acceptance.*)": READERS,
    r"GET (/api/v1)?/imports/\d+/files/.*": NAMED_READERS,
    rf"GET /submit|(POST|PUT|PATCH|DELETE) (/api/v1)?/(submit|results|{WORK}).*": SUBMITTERS,
    rf"GET (/api/v1)?/({WORK}|{READS}).*|GET /": READERS,
}


# Every route runs on both databases. Anonymous reading has no SQL of its own.
@pytest.mark.parametrize(
    ("settings", "anonymous_read"), [("postgres", False), ("sqlite", True)], indirect=["settings"]
)
def test_every_route_admits_exactly_its_roles(app, api, node, anonymous_read):
    app.state.settings.anonymous_read = anonymous_read
    tokens = {r: api.post("/tokens", json={"name": r, "role": r}).json()["token"] for r in READERS}
    tokens |= {"join": JOIN_TOKEN, "node": node.token}
    client = TestClient(app, follow_redirects=False, headers={HOLDER_HEADER: "first"})
    calls = [
        (method, re.sub(r"{\w+}", "999", route.path.replace("{project_name}", "default")))
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or set()) - {"HEAD"}
    ]
    assert len(calls) > 40
    for method, path in calls:
        [expected, *_] = [
            who for rule, who in ALLOWED.items() if re.fullmatch(rule, f"{method} {path}")
        ]
        if anonymous_read and method == "GET" and expected is READERS:
            expected = EVERYONE
        admitted = set()
        for role in EVERYONE:
            reply = client.request(
                method, path, headers=bearer(tokens[role]) if role in tokens else {}
            )
            is_sent_to_sign_in = reply.headers.get("location", "").startswith("/signin?")
            if path.startswith("/signin") or not (
                reply.status_code in (401, 403) or is_sent_to_sign_in
            ):
                admitted.add(role)
        assert admitted == expected, (method, path)
