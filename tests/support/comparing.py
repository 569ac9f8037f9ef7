"""Fixtures for the tests of compare, checks, pairs, limits and acceptance."""

import pytest

from benchyard.core.settings import Settings
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN
from tests.support.fleet import MadeUpFleet


def pytest_generate_tests(metafunc):
    """Only tests that ask for `either_database` run on Postgres too; they cover every query."""
    if "either_database" in metafunc.fixturenames:
        metafunc.parametrize("either_database", ["sqlite", "postgres"])


@pytest.fixture
def settings(request):
    chosen = getattr(request.node, "callspec", None) and request.node.callspec.params
    is_postgres = chosen and chosen.get("either_database") == "postgres"
    url = request.getfixturevalue("migrated_postgres_url") if is_postgres else None
    return Settings(database_url=url, admin_token=ADMIN_TOKEN, join_token=JOIN_TOKEN)


@pytest.fixture
def fleet(sessions):
    return MadeUpFleet(sessions, noise=0.005)


@pytest.fixture
def get(api):
    def get(path, **query):
        reply = api.get(path, params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    return get
