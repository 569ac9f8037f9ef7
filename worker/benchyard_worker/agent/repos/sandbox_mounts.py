"""Which of the node's files a sandbox sees. What is not named here does not exist there."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# Libraries and perf learn the CPUs, caches and memory from these.
_HARDWARE = ("devices", "bus", "class", "module", "kernel/mm", "fs/cgroup")
# The rest of /etc may hold secrets, such as keys, or the passwords of package indexes.
_SETTINGS = (
    *("ld.so.cache", "ld.so.conf", "ld.so.conf.d", "alternatives", "os-release", "debian_version"),
    *("passwd", "group", "nsswitch.conf", "hosts", "protocols", "services", "localtime"),
    *("java-*", "maven/m2.conf", "maven/logging", "python3*", "OpenCL"),
)
_NETWORK_SETTINGS = (
    *("resolv.conf", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted"),
    *("pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust/extracted", "crypto-policies"),
)
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "ssl", "pyvenv.cfg")
_MAX_LINKS = 40


def system_paths(has_network: bool) -> list[Path]:
    settings = _SETTINGS + (_NETWORK_SETTINGS if has_network else ())
    return [
        *map(Path, _PROGRAMS),
        *(Path("/sys", name) for name in _HARDWARE),
        *(path for pattern in settings for path in Path("/etc").glob(pattern)),
    ]


def is_system_folder(folder: Path) -> bool:
    return any(map(folder.is_relative_to, _PROGRAMS))


def python_paths(interpreter: Path) -> list[Path]:
    """A virtual environment and the Python that it links to.

    Only their usual parts are named, since a prefix such as ~/.local holds much else.
    """
    links = [interpreter]
    while links[-1].is_symlink() and len(links) < _MAX_LINKS:
        links.append(Path(os.path.normpath(links[-1].parent / links[-1].readlink())))
    prefixes = dict.fromkeys(link.parent.parent for link in (*links, interpreter.resolve()))
    return [prefix / part for prefix in prefixes for part in _PYTHON_PARTS]


def mount_options(
    readable: Iterable[Path], writable: Sequence[Path], hidden: Sequence[Path]
) -> list[str]:
    """Each path keeps its place. A hidden folder looks empty, but for the paths named within it."""
    real_hidden = {folder.resolve() for folder in hidden if folder.is_dir()}
    mounts: dict[Path, list[str]] = {}
    masks: set[Path] = set()
    for path in sorted({path for path in readable if os.path.exists(path)}):  # noqa: PTH110
        shown_by = [folder for folder in path.parents if folder in mounts]
        if shown_by and not any(map(path.is_relative_to, masks)):
            continue
        real = path.resolve()
        mounts[path] = ["--ro-bind", str(path), str(path)]
        masks |= {
            path / each.relative_to(real) for each in real_hidden if each.is_relative_to(real)
        }
    mounts |= {path: ["--tmpfs", str(path)] for path in masks}
    mounts |= {path: ["--bind", str(path), str(path)] for path in writable}
    # A folder is mounted before what lies in it.
    options = [word for path in sorted(mounts) for word in mounts[path]]
    return options + [word for path in masks for word in ("--remount-ro", str(path))]
