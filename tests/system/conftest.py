import pytest

from tests.support.cluster import Cluster


@pytest.fixture
def fleet(processes, migrated_postgres_url, tmp_path):
    return Cluster(processes, migrated_postgres_url, tmp_path, is_migrated=True)


@pytest.fixture
def fleet_without_heartbeats(processes, migrated_postgres_url, tmp_path):
    """Its workers' heartbeats are minutes apart, so only Redis can wake a worker for a job."""
    return Cluster(processes, migrated_postgres_url, tmp_path, lease_seconds=3600, is_migrated=True)
