"""What would lose or leak data if a setting were left out."""

import ssl
import stat
from types import SimpleNamespace

import pytest

from benchyard.core.errors import UserError
from benchyard.core.settings import LocalAccess, Settings, prepare_folder, require_local_disk
from benchyard.queue import create_celery
from tests.support.processes import cli


@pytest.mark.parametrize(
    ("query", "checks"),
    [
        ("", ssl.CERT_REQUIRED),
        ("?ssl_ca_certs=ca.pem", ssl.CERT_REQUIRED),
        ("?ssl_cert_reqs=none", ssl.CERT_NONE),
    ],
)
def test_the_brokers_certificate_is_checked_unless_that_is_switched_off(query, checks):
    settings = Settings(broker_url=f"rediss://:secret@127.0.0.1:1/0{query}")
    assert create_celery(settings.broker).connection_for_write().ssl["ssl_cert_reqs"] == checks


def test_the_database_is_private_in_a_folder_that_is_not():
    data = Settings().data
    data.mkdir(mode=0o755)
    assert cli("migrate").returncode == 0
    assert {stat.S_IMODE(path.stat().st_mode) for path in data.iterdir()} == {0o600}


def test_sqlite_is_kept_off_network_file_systems(tmp_path, monkeypatch):
    kinds = {"": "ext4", "home": "nfs4", "home/scratch": "xfs"}
    mounts = [SimpleNamespace(mountpoint=tmp_path / at, fstype=kind) for at, kind in kinds.items()]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    (tmp_path / "link").symlink_to(tmp_path / "home")
    for folder in ("homely", "home/scratch/data"):
        require_local_disk(tmp_path / folder)
    for folder in ("home", "home/user/data", "link/data"):
        with pytest.raises(UserError, match=r"\(nfs4\).*BENCHYARD_DATA"):
            require_local_disk(tmp_path / folder)


def test_a_shell_that_lacks_the_servers_database_url_backs_up_no_other_database(tmp_path):
    servers = Settings(database_url="postgresql://127.0.0.1:1/benchyard")
    prepare_folder(servers.data)
    servers.write_local_access(LocalAccess(url="http://127.0.0.1:1", token="local"))
    done = cli("backup", tmp_path / "backup.sqlite")
    assert (done.returncode, "BENCHYARD_DATABASE_URL; set it" in done.stderr) == (2, True)
