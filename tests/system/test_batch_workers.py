"""Workers that cannot reach Redis, and the manual's script on a real Slurm of one node."""

import os
import re
import secrets
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.api import JOIN_TOKEN
from tests.support.processes import BENCHYARD, ROOT, SMALL
from tests.support.programs import IS_ROOT, free_port, require, succeeds, wait_until

# Everything listens on loopback, and only the holder of this test's MUNGE key may submit.
SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
ReturnToService=2
NodeName={host} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
"""


def test_a_worker_takes_jobs_although_it_never_reaches_its_broker(fleet):
    settings = {"BENCHYARD_URL": fleet.server.url, "BENCHYARD_TOKEN": JOIN_TOKEN}
    settings["BENCHYARD_BROKER_URL"] = f"redis://127.0.0.1:{free_port()}/0"
    fleet.processes.start(BENCHYARD, "worker", **settings).wait_for("Cannot use the broker")
    fleet.server.succeeded(fleet.server.submit_quick_job())


@pytest.fixture
def slurm(processes, tmp_path, monkeypatch):
    if not IS_ROOT:
        pytest.skip("slurmd must run as root")
    monkeypatch.setenv("PATH", f"{Path(BENCHYARD).parent}:{os.environ['PATH']}:/usr/sbin")
    (folder := tmp_path / "slurm").mkdir()
    (folder / "key").write_bytes(secrets.token_bytes(64))
    files = {"key-file": "key", "socket": "munge.socket", "pid-file": "pid", "seed-file": "seed"}
    options = [f"--{option}={folder / name}" for option, name in files.items()]
    processes.start(require("munged"), "--foreground", "--force", *options)
    wait_until((folder / "munge.socket").exists, "MUNGE")
    host, ports = socket.gethostname().partition(".")[0], (free_port(), free_port())
    facts = {"host": host, "ports": ports, "folder": folder, "cpus": os.cpu_count()}
    (folder / "slurm.conf").write_text(SLURM_CONF.format(**facts))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    processes.start(require("slurmctld"), "-D")
    processes.start(require("slurmd"), "-D", "-N", host)
    wait_until(lambda: succeeds("sh", "-c", "sinfo --noheader --format=%t | grep -x idle"), "Slurm")


@pytest.mark.usefixtures("slurm")
def test_a_node_joins_in_one_allocation_and_takes_its_jobs_in_the_next(fleet, tmp_path):
    [script] = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/acceptance.md").read_text(), re.S)
    api, variables = (
        fleet.server.api,
        {"BENCHYARD_URL": fleet.server.url, "BENCHYARD_TOKEN": JOIN_TOKEN},
    )

    def allocate(text):
        """`sbatch --wait` looks at its job too rarely."""
        options = {"cwd": tmp_path, "env": os.environ | variables, "text": True}
        job_id = subprocess.check_output(["sbatch", "--parsable"], input=text, **options).strip()
        wait_until(lambda: not subprocess.check_output(["squeue", "--noheader"]), "the allocation")
        log = (tmp_path / f"slurm-{job_id}.out").read_text()
        assert "no job is left" in log, log

    def flags_measured_in(text):
        request = {"workload": "stream", "params": SMALL, "backend": "numpy", "on": "all:label:new"}
        [job] = api.post("/runs", json=request).json()["jobs"]
        allocate(text)
        return fleet.server.succeeded(job["id"])["results"][0]["flags"]

    allocate(script)
    whole = flags_measured_in(script)
    if os.cpu_count() == len(os.sched_getaffinity(0)) > 1 and "partial" not in whole:
        shared = script.replace("--exclusive", "--cpus-per-task=1").replace("--cpu-bind=none", "")
        assert "partial" in flags_measured_in(shared)
    [node] = api.get("/nodes").json()["items"]
    assert node["state"] == "offline"
