"""The compose file, without a Docker engine: its commands run here, on free ports."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import redis
import sqlalchemy as sa
import yaml

from benchyard_worker.agent.node_path import LOST_GPUS_FILE
from tests.support import programs
from tests.support.processes import BENCHYARD, ROOT, Server
from tests.support.programs import free_port, require, succeeds, wait_until


def read_config(folder):
    command = [require("docker-compose"), "--profile", "gpu", "config"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    for name in ("docker-compose.yml", "Makefile"):
        shutil.copy(ROOT / name, tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def services(project):
    subprocess.run([require("make"), ".env"], cwd=project, check=True, capture_output=True)
    config = read_config(project)
    assert config.returncode == 0, config.stderr
    return yaml.safe_load(config.stdout)["services"]


def test_there_is_no_built_in_secret(project):
    refused = read_config(project)
    assert refused.returncode != 0
    assert "run make .env" in refused.stderr


def test_only_the_web_port_is_published_and_workers_cannot_reach_the_database(services):
    assert [name for name, service in services.items() if "ports" in service] == ["server"]
    assert "127.0.0.1" in str(services["server"]["ports"])
    assert services["gpu-worker"]["profiles"] == ["gpu"]
    assert "profiles" not in services["worker"]
    for name in ("worker", "gpu-worker"):
        assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] not in str(services[name])
        assert services["redis"]["environment"]["REDISCLI_AUTH"] not in str(services[name])
        assert not set(services[name]["networks"]) & set(services["postgres"]["networks"])


def test_the_database_s_health_check_bypasses_debian_s_perl_wrapper():
    postgres = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["postgres"]
    version = postgres["image"].removeprefix("postgres:")
    assert postgres["healthcheck"]["test"][1] == f"/usr/lib/postgresql/{version}/bin/pg_isready"


class OnThisMachine:
    """Runs a service's command here, with local addresses and folders for the container's."""

    def __init__(self, services, processes, folder, postgres_port):
        self.services, self.processes, self.folder = services, processes, folder
        self.ports = {"5432": postgres_port, "6379": free_port(), "8000": free_port()}
        self.postgres_programs = Path(require("initdb")).resolve().parent
        programs = [Path(BENCHYARD).parent, self.postgres_programs]
        self.path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])

    def _local(self, name, text):
        text = re.sub(r"(?<=[@/])(postgres|redis|server)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b(5432|6379|8000)\b", lambda port: str(self.ports[port[0]]), text)
        text = re.sub(r"/usr/lib/postgresql/\d+/bin", str(self.postgres_programs), text)
        text = text.replace("/var/lib/benchyard", str(self.folder / name))
        return text.replace("/run/benchyard", str(self.folder))

    def _environment(self, name):
        own = {
            key: self._local(name, text) for key, text in self.services[name]["environment"].items()
        }
        return {"PATH": self.path, "BENCHYARD_DATA": str(self.folder / name), **own}

    def start(self, name, *extra):
        command = [self._local(name, word) for word in self.services[name]["command"]]
        return self.processes.start(*command, *extra, **self._environment(name))

    def is_healthy(self, name):
        form, *words = (self._local(name, w) for w in self.services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return succeeds(*command, env=os.environ | self._environment(name))

    def start_healthy(self, name, *extra):
        assert not self.is_healthy(name)
        self.start(name, *extra)
        wait_until(lambda: self.is_healthy(name), f"a healthy {name}")


def test_the_services_own_commands_and_health_checks_work_together(services, processes, tmp_path):
    require("redis-server")
    database = services["postgres"]["environment"]
    user, password, name = (database[f"POSTGRES_{key}"] for key in ("USER", "PASSWORD", "DB"))
    with programs.postgres(user, password) as url:
        with sa.create_engine(url, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        here = OnThisMachine(services, processes, tmp_path, url.port)
        assert here.is_healthy("postgres")
        here.start_healthy("redis", "--bind", "127.0.0.1", "--port", here.ports["6379"])
        assert here.start("migrate").process.wait() == 0
        for service in ("server", "worker", "gpu-worker"):
            here.start_healthy(service)

        token = services["server"]["environment"]["BENCHYARD_ADMIN_TOKEN"]
        server = Server(f"http://127.0.0.1:{here.ports['8000']}", token)
        assert len(server.succeeded(server.submit())["results"]) == 6
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", here.ports["6379"]).ping()
        assert list(tmp_path.glob("appendonly*"))
        (tmp_path / "gpu-worker/node" / LOST_GPUS_FILE).touch()
        assert not here.is_healthy("gpu-worker")
