import json

import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchyard.accounts.tokens import install_first_tokens
from benchyard.app import create_app
from benchyard.core.settings import Settings
from benchyard.db.engine import session_factory
from benchyard.db.tables.base import Table
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN, bearer
from tests.support.databases import quick_engine, share_statements


def send(api, content, **query):
    return api.post("/imports", content=content, params={"hardware": "Box"} | query)


def added(reply):
    assert reply.is_success, reply.text
    return [each["added"] for each in reply.json()["imports"]]


def bencher(*times, name="sort"):
    """A log with one run for each time, in nanoseconds."""
    return "".join(f"test {name} ... bench: {time} ns/iter (+/- 1)\n" for time in times)


def export(api, **query):
    reply = api.get("/exports", params=query)
    assert reply.status_code == 200, reply.text
    return reply.text


def exported(api, **query):
    return [json.loads(line) for line in export(api, format="jsonl", **query).splitlines()]


def nanoseconds(api):
    return [round(each["value"] * 1e9) for each in exported(api)]


def row_counts(sessions):
    with sessions() as session:
        count = sa.select(sa.func.count())
        tables = Table.metadata.tables.items()
        return {name: session.scalar(count.select_from(table)) for name, table in tables}


def client_of(settings, engine):
    share_statements(engine)
    with session_factory(engine).begin() as session:
        install_first_tokens(session, settings)
    app = create_app(settings, engine)
    return TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))


def other_server(folder):
    settings = Settings(data=folder, admin_token=ADMIN_TOKEN, join_token=JOIN_TOKEN)
    return client_of(settings, quick_engine(settings))
