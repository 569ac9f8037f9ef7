"""Builds a runtime's environment with uv.

The environment holds only what must differ from the worker's. It imports everything else from the
worker's own folders, so it always runs the worker's Benchyard, plugins and other packages.
"""

import json
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import uv
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, UserError, quote
from benchyard_worker.agent.runtimes.launch import WORKER_SITES_VARIABLE

_OLDEST_PYTHON = (3, 11)
_OWN_BENCHYARD = "every runtime runs the worker's own Benchyard, so it cannot install another"
_SHOWN_LINES = 10  # Of each end of an error.
# Built from source, these would take minutes, and numpy would quietly lack a fast BLAS.
_WHEELS_ONLY = ("numpy", "scipy", "numba", "llvmlite")
# Another Python cannot load the worker's compiled packages, so it gets its own copies of those that
# measuring needs. It can do without those of the backends.
_NEEDED = ("numpy", "psutil", "pydantic")
_FOR_BACKENDS = ("numba", "scipy", "ml-dtypes", "cupy-cuda12x", "cupy-cuda13x")
# Python runs this line of a .pth file when it starts. Its own packages come first on its path.
_ADD_WORKER_SITES = (
    "import os, site; "
    f"list(map(site.addsitedir, filter(None, os.getenv('{WORKER_SITES_VARIABLE}', '')"
    ".split(os.pathsep))))\n"
)
_DESCRIBE_PYTHON = (
    "import json, sys, sysconfig as s; "
    "print(json.dumps([sys.version_info[:2], s.get_config_var('SOABI'), s.get_path('purelib')]))"
)


def normal_requirement(text: str) -> str:
    """A requirement as pip takes it, or the absolute path of a wheel or a project's folder."""
    if ("/" in text or text.endswith((".whl", ".tar.gz", "."))) and Path(
        text
    ).expanduser().exists():
        return str(Path(text).expanduser().absolute())
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        allowed = "a requirement such as numpy==2.3.5, or the path of a wheel or a project"
        raise BadInput.at("--with", f"must be {allowed}; got {quote(text)}") from None
    if canonicalize_name(requirement.name) == "benchyard":
        raise BadInput.at("--with", _OWN_BENCHYARD)
    return str(requirement)


def is_local(requirement: str) -> bool:
    """Whether it names files on this machine, which may have changed since they were installed."""
    return requirement.startswith("/") or "file:" in requirement


def build_environment(folder: Path, requirements: Sequence[str], python: str | None) -> list[str]:
    """Fills an empty folder. Returns the names of the packages that were asked for."""
    _uv(folder, "venv", "--no-project", "--python", python or sys.executable, ".")
    described = _run(folder, [folder / "bin" / "python", "-I", "-c", _DESCRIBE_PYTHON])
    version, abi, own_site = json.loads(described)
    if tuple(version) < _OLDEST_PYTHON:
        needed = "{}.{} or later; got {}.{}".format(*_OLDEST_PYTHON, *version)
        raise BadInput.at("--python", f"must be Python {needed}")
    (Path(own_site) / "benchyard_worker_sites.pth").write_text(_ADD_WORKER_SITES)

    installed = _worker_versions()
    named = {_name(each) for each in requirements if not each.startswith("/")}
    is_same_abi = abi == sysconfig.get_config_var("SOABI")
    if is_same_abi:
        pins = _resolve(folder, requirements, installed)
    else:
        pins = _resolve_for_other_python(folder, requirements, installed, named)
    if is_same_abi:  # The worker's copy may be a special build, such as conda's numpy.
        same = {f"{name}=={version}" for name, version in installed.items() if name not in named}
        pins = [pin for pin in pins if pin not in same]
    if pins:
        install = ("pip", "install", "--python", ".", "--no-deps", "--compile-bytecode")
        _uv(folder, *install, "--requirements", _write(folder / "installed.txt", pins))
    own = metadata.distributions(path=[own_site])
    from_files = {canonicalize_name(each.name) for each in own if each.read_text("direct_url.json")}
    if len(from_files - {"benchyard"}) < sum(each.startswith("/") for each in requirements):
        raise BadInput.at("--with", _OWN_BENCHYARD)  # It is the only package that is left out.
    return sorted(named | from_files)


def _resolve_for_other_python(
    folder: Path, requirements: Sequence[str], installed: dict[str, str], named: set[str]
) -> list[str]:
    def unless_named(candidates: Iterable[str]) -> list[str]:
        return [each for each in candidates if _name(each) in installed.keys() - named]

    declared = metadata.requires("benchyard") or []
    needed = [*requirements, *unless_named(each for each in declared if _name(each) in _NEEDED)]
    # A requirement of an extra applies here if the worker has that package.
    wanted = [each.partition(";")[0] if "extra ==" in each else each for each in declared]
    wanted = [each for each in wanted if _name(each) in _FOR_BACKENDS]
    wanted += [each for plugin in _plugins() for each in metadata.requires(plugin) or []]
    try:
        return _resolve(folder, [*needed, *unless_named(wanted)], installed)
    except UserError:  # The probe then finds out which backends are missing, and says why.
        return _resolve(folder, needed, installed)


def _resolve(folder: Path, requirements: Sequence[str], installed: dict[str, str]) -> list[str]:
    """Pins the requirements and their dependencies, at the worker's versions where they allow."""
    if not requirements:
        return []
    # uv prefers the versions that its output file already has.
    pins = _write(folder / "resolved.txt", (f"{k}=={v}" for k, v in installed.items()))
    borrowed = _write(folder / "borrowed.txt", ["benchyard"])  # A plugin depends on it.
    options: list[str | Path] = [
        "--python",
        ".",
        "--excludes",
        borrowed,
        "--no-header",
        "--no-annotate",
    ]
    if not any("/" in each for each in requirements):  # A path or a URL may be their source.
        options += [f"--only-binary={name}" for name in _WHEELS_ONLY]
    _uv(folder, "pip", "compile", *options, "-o", pins, _write(folder / "asked.txt", requirements))
    lines = filter(None, pins.read_text().splitlines())
    return [line for line in lines if not line.startswith(("#", "-"))]


def _worker_versions() -> dict[str, str]:
    # Of two copies of a package, the first on the path counts.
    found = [each for each in metadata.distributions() if each.name and each.version]
    return {canonicalize_name(each.name): each.version for each in reversed(found)}


def _plugins() -> set[str]:
    packages = (each.package for each in WORKLOADS.values() if each.package)
    return {canonicalize_name(package.split()[0]) for package in packages}


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _write(file: Path, lines: Iterable[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines))
    return file


def _uv(folder: Path, *arguments: str | Path) -> None:
    _run(folder, [uv.find_uv_bin(), "--quiet", "--color", "never", *arguments])


def _run(folder: Path, command: Sequence[str | Path]) -> str:
    """It runs in the build's folder, so that no project in the current folder configures uv."""
    process = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode:
        lines = process.stderr.rstrip().splitlines()
        if len(lines) > 2 * _SHOWN_LINES:  # A compiler may print thousands.
            lines[_SHOWN_LINES:-_SHOWN_LINES] = ["[…]"]
        cause = "\n".join(lines)
        raise UserError(f"The runtime cannot be built, so nothing was changed.\n{cause}")
    return process.stdout
