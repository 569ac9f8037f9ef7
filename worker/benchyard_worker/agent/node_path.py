"""Where this machine keeps its node's files."""

from pathlib import Path

from benchyard.core.cases import digest
from benchyard.core.settings import Settings, prepare_folder
from benchyard_worker.harness.system_info import read_text

HEARTBEAT_FILE = "heartbeat"  # The worker touches it whenever the server has heard from it.


def node_path(settings: Settings) -> Path:
    # Home directories are often shared between machines, so each machine gets its own folder.
    machine = digest(read_text(Path("/etc/machine-id")))[:12]
    return settings.node_dir or settings.data / "nodes" / machine


def prepare_node_path(settings: Settings) -> Path:
    path = node_path(settings)
    prepare_folder(path, "BENCHYARD_NODE_DIR" if settings.node_dir else "BENCHYARD_DATA")
    return path
