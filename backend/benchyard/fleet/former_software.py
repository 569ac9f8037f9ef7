"""Tells software from a machine's settings, and finds a way to run a result's software again.

Alerts and checks both ask here whether the former software can be paired with the present one.
"""

import re
import shlex
from collections.abc import Mapping, Sequence

from benchyard.core.differences import Difference, Facts, environment_differences
from benchyard.core.git import COMMIT_TAG
from benchyard.core.pairing import Both
from benchyard.core.runtimes import (
    DEFAULT_RUNTIME,
    MACHINE_SETTINGS,
    SHARED_FACTS,
    SYSTEM_SOFTWARE,
    runtime_problem,
)
from benchyard.core.workload import TORCH
from benchyard.db.tables.fleet import Node

# Only results record these, so a runtime's profile cannot show that it has the former ones.
_NOT_IN_PROFILES = {"workload", "cupy", "cuda_runtime", "nvrtc", "cublas"}
_NOT_PACKAGES = {"python", "blas", "blas_kernel", "variables"}
RUN_LABEL_HISTORY = 4  # A tag that had this many values in as many runs only labels the run.


def run_labels(earlier: Sequence[Mapping[str, str]], environment: Facts) -> set[str]:
    """The tags, such as a build number, that had a new value in each of these latest runs.

    They differ at every slowdown, so they are no sign of other software. For a plugin that runs
    without a commit, however, such a tag is the only sign.
    """
    if len(earlier) < RUN_LABEL_HISTORY:
        return set()
    if "workload" in environment and COMMIT_TAG not in earlier[-1]:
        return set()
    keys = earlier[-1].keys() - {COMMIT_TAG}
    return {key for key in keys if len({tags.get(key) for tags in earlier}) == len(earlier)}


def is_software(fact: str) -> bool:
    return fact not in MACHINE_SETTINGS


def software_differences(before: Facts, after: Facts) -> list[Difference]:
    """If there are none, only the machine can differ."""
    return [each for each in environment_differences(before, after) if is_software(each.name)]


def can_be_restored(before: Facts, after: Facts) -> bool:
    """Whether the software differs, and only in what a runtime can choose."""
    names = {each.name for each in software_differences(before, after)}
    return bool(names) and not names & (SYSTEM_SOFTWARE | _NOT_IN_PROFILES)


def is_same_software(expected: Facts, found: Facts) -> bool:
    """Whether two environments agree in all that a runtime can choose."""
    # A variable that was added may be what brings back the former BLAS kernel.
    names = {each.name for each in environment_differences(expected, found)} - SHARED_FACTS
    return not (names if expected.get("variables") else names - {"variables"})


def runtimes_for(
    node: Node, before: Facts, after: Facts, workload: str, backend: str, own: str = DEFAULT_RUNTIME
) -> Both[str] | None:
    """The node's working runtimes that have the software of two environments, if it has both.

    If several have the present software, the series' `own` runtime is preferred.
    """
    if not can_be_restored(before, after):
        return None
    changed = {each.name for each in software_differences(before, after)}
    profiles = node.runtime_profiles
    working = {
        name: profile.environment
        for name, profile in profiles.items()
        if profile.environment
        and (backend != TORCH or TORCH in profile.environment)
        and not runtime_problem(name, profiles, workload, backend, node.hostname)
    }
    former = [
        name
        for name, facts in working.items()
        if _matches(before, facts, may_add_variables="blas_kernel" in changed)
        and all(facts.get(fact) == before.get(fact) for fact in changed - {"variables"})
    ]
    present = [name for name, facts in working.items() if _matches(after, facts)]
    present.sort(key=lambda name: name != own)
    return next((Both[str](a=a, b=b) for a in former for b in present if a != b), None)


def _matches(wanted: Facts, runtime: Facts, may_add_variables: bool = False) -> bool:
    has_same_variables = wanted.get("variables") == runtime.get("variables")
    return is_same_software(wanted, runtime) and (has_same_variables or may_add_variables)


def command_to_add(node: Node, before: Facts, after: Facts) -> str | None:
    """The command that would give the node a runtime with the former software, if one is known.

    The values of variables never leave a node, so no command can bring those back.
    """
    if not can_be_restored(before, after) or before.get("variables"):
        return None
    own = node.runtime_profiles[DEFAULT_RUNTIME].environment
    changed = software_differences(before, after) + software_differences(before, own)
    former = {each.name: each.before for each in changed if each.name not in SHARED_FACTS}
    options = []
    for name, version in former.items():
        if name not in _NOT_PACKAGES:
            options += ["--with", f"{name}=={version}"]
    if "python" in former:
        options += ["--python", f"{former['python']}"]
    if "blas_kernel" in former and not options:  # Otherwise it comes back with numpy.
        options += ["--env", f"OPENBLAS_CORETYPE={former['blas_kernel']}"]
    if not options:
        return None
    fact = min(former, key=lambda name: (name in _NOT_PACKAGES, name != "python", name))
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", f"{fact}-{former[fact]}").lstrip("-_.")[:40]
    return shlex.join(["benchyard", "runtimes", "add", name, *options])
