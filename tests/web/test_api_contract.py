"""Schemathesis, seeded, against every call of a database that has something in every table."""

import socket
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from benchyard.core.protocol import HOLDER_HEADER
from tests.support.api import ADMIN_TOKEN, SimulatedNode, bearer
from tests.support.everything import use_every_feature

CONTRACT = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# Random ids find nothing, so half of the calls name what exists.
EXISTING = {"node": "alpha", "name": "own", "index": 0}


@pytest.fixture(autouse=True)
def no_connections(monkeypatch):
    """Generated addresses must never be called. Postgres' driver has sockets of its own."""

    def refuse(*_, **__):
        raise OSError("this test makes no connections")

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_no_call_gives_a_500_or_breaks_the_schema(app, api, sessions, request):
    import schemathesis  # Imported late: every pytest process collects this file, and one runs it.

    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(CONTRACT)
    use_every_feature(app, api, sessions)
    as_node = bearer(SimulatedNode(app, hostname="fuzzed").token) | {HOLDER_HEADER: "first"}
    app.router.lifespan_context = lambda _: nullcontext()  # No housekeeping.
    schema = schemathesis.openapi.from_asgi("/openapi.json", app)
    operations = [found.ok() for found in schema.get_all_operations()]
    # These are the very routes of /notifications, under another name.
    operations = [each for each in operations if not each.path.startswith("/api/v1/webhooks")]
    assert len(operations) > 60
    answered = set()

    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        is_for_nodes = "/worker" in operation.path and not operation.path.endswith("/join")
        cases = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @hypothesis_settings(
            max_examples=request.config.getoption("--examples"),
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.booleans(), st.just(as_node if is_for_nodes else bearer(ADMIN_TOKEN)))
        def call(case, is_existing, headers):
            if is_existing:
                case.path_parameters = {n: EXISTING.get(n, 1) for n in case.path_parameters or {}}
            response = case.call(headers=headers)
            case.validate_response(response, checks=checks)
            if response.status_code < 300:
                answered.add(case.operation.label)

        call()
    assert len(answered) > len(operations) / 2
