"""These tests need nothing of tests/conftest.py, so test_targets.py can run them without it."""

import pytest

from tests.support.kernels import NETWORKS, network_fixture_reader


@pytest.fixture
def network_fixture():
    return network_fixture_reader(NETWORKS)
