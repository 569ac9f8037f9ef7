"""Where this machine keeps its node's files.

Home directories are often shared between machines, so each machine id gets its own folder. In a
cluster, nodes may boot one image with one machine id, or get a new id at each boot. There the host
name decides, and the machine id's folder stays with the first host that claims it.
"""

import os
import socket
from contextlib import suppress
from pathlib import Path

from benchyard.core.cases import digest
from benchyard.core.settings import Settings, network_file_system, prepare_folder
from benchyard_worker.harness.system_info import read_text

HEARTBEAT_FILE = "heartbeat"  # The worker touches it whenever the server has heard from it.
LOST_GPUS_FILE = "lost-gpus"  # It exists while the worker has withdrawn a GPU.
_SCHEDULER_VARIABLES = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}


def node_path(settings: Settings) -> Path:
    if settings.node_dir:
        return settings.node_dir
    return _of_host(settings).resolve() if _of_host(settings).exists() else _of_machine(settings)


def prepare_node_path(settings: Settings, is_batch: bool = False) -> Path:
    path = node_path(settings)
    prepare_folder(path, "BENCHYARD_NODE_DIR" if settings.node_dir else "BENCHYARD_DATA")
    if settings.node_dir or _of_host(settings).exists():
        return path
    is_cluster = is_batch or _SCHEDULER_VARIABLES & os.environ.keys() or network_file_system(path)
    if is_cluster and not socket.gethostname().startswith("localhost"):
        _give_host_a_folder(_of_host(settings), path)
    return node_path(settings)


def _of_machine(settings: Settings) -> Path:
    return settings.data / "nodes" / digest(read_text(Path("/etc/machine-id")))[:12]


def _of_host(settings: Settings) -> Path:
    return settings.data / "nodes" / f"host-{digest(socket.gethostname())[:12]}"


def _give_host_a_folder(of_host: Path, of_machine: Path) -> None:
    owner = of_machine / "owner"
    with suppress(FileExistsError):  # Making a link is atomic, also on a network file system.
        owner.symlink_to(of_host.name)
    with suppress(FileExistsError):
        if str(owner.readlink()) == of_host.name:
            of_host.symlink_to(of_machine.name)
        else:
            of_host.mkdir(mode=0o700)
