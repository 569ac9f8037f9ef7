"""Repositories that misbehave, on a node and with --local."""

import os
import socket
import sys
import uuid
from contextlib import suppress

import psutil
import pytest

from benchyard.cli.local_repo import run_here
from benchyard.core.errors import UserError
from benchyard.core.repo_tasks import RepoAssignment, RepoTask
from benchyard.core.settings import Settings, load_settings
from benchyard_worker.agent import request_process
from benchyard_worker.agent.identity import NodeFolder
from benchyard_worker.agent.repos import limits
from benchyard_worker.agent.repos.allowed import AllowedRepos
from tests.support.processes import BENCHYARD, is_gone
from tests.support.programs import require, wait_until
from tests.support.repos import REPORTS_COST, Repo

MEASURE = RepoTask(kind="measure")


def on_node(repo, task=MEASURE, time_limit=60, **options):
    require("bwrap")
    node = AllowedRepos(load_settings(allow_repo=[str(repo.path)], **options))
    return node.run(RepoAssignment(url=f"file://{repo.path}", task=task), time_limit, lambda: None)


def locally(repo, task=MEASURE, time_limit=60):
    return run_here(str(repo.path), task, time_limit)


def building_with(script):
    return REPORTS_COST.replace('"test ! -e broken"', f"'''{script}'''")


def sleep_command():
    """Its odd duration identifies the processes that run it."""
    return f"sleep 90.{uuid.uuid4().int % 10**12}"


def running(command):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.cmdline() == command.split() else []
    return found


def test_the_sandbox_shows_the_checkout_and_what_is_shared_and_nothing_of_the_node(
    tmp_path, monkeypatch
):
    # The node's folders lie within the folder that is shared.
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.setenv("FOR_BUILDS", "shared")
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    node, builds = NodeFolder(Settings(), "http://server"), Settings().build_cache
    private = [node.path / "token", node.spool / "1.json", home / ".netrc", builds / "other/file"]
    for path in [*private, tool := tmp_path / "bin/tool"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("#!/bin/sh\n")
        path.chmod(0o700)
    probes = {
        **{f"reads {path}": f"cat {path}" for path in private},
        "reads the mirror's settings": f"cat {node.path}/mirrors/*/HEAD",
        "reads all of /etc": "test -e /etc/shadow",
        "sees a secret variable": "grep -q -e secret -e BENCHYARD_DATA /proc/[0-9]*/environ",
        "sees the worker": f"kill -0 {os.getpid()}",
        "has a capability": "grep -q '^Cap.*[1-9a-f]0*$' /proc/self/status",
        "makes a user namespace": "unshare --user true",
        **{f"writes {p}": f"touch {p}" for p in ("../size", "/x", "/dev/x", tool, home / "x")},
        **{f"fills {p}": f"fallocate -l 60M {p}/x" for p in ("/tmp", "/dev/shm")},
    }
    checks = "".join(
        f'if {probe}; then echo "It {n}."; exit 1; fi\n' for n, probe in probes.items()
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"bash -c ': </dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"
        build = f"""
            {checks}{connect}
            tool; test $FOR_BUILDS = shared; git log -1
            touch made ~/made $TMPDIR/made /tmp/made /dev/shm/made
        """
        config = f"{building_with(build)}[[benchmarks]]\nname = 'online'\ncommand = \"{connect}\""
        outcome = on_node(
            Repo(tmp_path / "remote", config),
            share_folder=[tmp_path],
            share_variable=["FOR_BUILDS"],
            repo_memory_gb=0.2,
        )
    assert outcome.failure is None, outcome.log
    assert [each.name for each in outcome.measured.results] == ["sort"]
    assert [each.name for each in outcome.measured.failed] == ["online"]
    assert "Connection refused" in outcome.measured.log


MISBEHAVIOURS = {
    "yes": "printed more than 1 MiB",
    "fallocate -l 900K a; fallocate -l 900K b": "BENCHYARD_REPO_DISK_GB",
    "exec 3>a 4>b; fallocate -l 900K a; fallocate -l 900K b; rm a b; sleep 50": "REPO_DISK_GB",
    "seq 300 | xargs touch": "BENCHYARD_REPO_DISK_GB",
    "mkdir -p $(yes d/ | head -2100 | tr -d '\\n')": "BENCHYARD_REPO_DISK_GB",
    "(head -c 100M /dev/zero; sleep 50) | tail": "BENCHYARD_REPO_MEMORY_GB",
    f"{sys.executable} -Sc 'import os, time\n"
    "for _ in range(100): os.write(os.memfd_create(str()), bytes(900_000))\n"
    "time.sleep(50)'": "BENCHYARD_REPO_MEMORY_GB",
}


@pytest.mark.parametrize("run", [on_node, locally])
def test_a_build_that_breaks_a_limit_fails_and_leaves_nothing(run, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHYARD_REPO_DISK_GB", "0.001")
    monkeypatch.setenv("BENCHYARD_REPO_MEMORY_GB", "0.08")
    monkeypatch.setattr(request_process, "MAX_OUTPUT_BYTES", 2**20)
    monkeypatch.setattr(request_process, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(limits, "_PROCESS_CHECK_SECONDS", 0)
    repo, daemon = Repo(tmp_path / "remote"), sleep_command()
    for script, reason in MISBEHAVIOURS.items():
        repo.commit({"benchyard.toml": building_with(f"setsid {daemon} &\n{script}\n")})
        assert reason in run(repo).failure, script
    growing = REPORTS_COST.replace("'echo", "'seq 300 | xargs touch; sleep 50; echo")
    repo.commit({"benchyard.toml": growing})
    assert "BENCHYARD_REPO_DISK_GB" in run(repo).measured.failed[0].reason
    repo.commit({"benchyard.toml": building_with(f"setsid {daemon} &\n{daemon}")})
    assert "time limit of 0.5 s" in run(repo, time_limit=0.5).failure
    wait_until(lambda: not running(daemon), "its processes to end")
    assert not list(Settings().build_cache.iterdir())


def test_nothing_outlives_a_local_pair_that_is_killed(processes, tmp_path):
    """One side is stopped, and the other runs. Each has started a daemon."""
    daemon = sleep_command()
    suite = f"""
        import os, time
        def setup(): os.system("setsid {daemon} &")
        def time_slow(): time.sleep(50 * (open("cost").read() == "1000"))
    """.replace('"cost"', 'os.environ["ASV_BUILD_DIR"] + "/cost"')
    repo = Repo(tmp_path / "remote", "[[benchmarks]]\npython = 'suite'", **{"suite/a.py": suite})
    repo.commit({"cost": 1})
    pair = processes.start(BENCHYARD, "check", "--repo", repo.path, "--base", "HEAD~", "--local")
    wait_until(lambda: len(running(daemon)) >= 2, "both sides to start")
    started = psutil.Process(pair.process.pid).children(recursive=True)
    pair.kill()
    wait_until(lambda: all(map(is_gone, started)) and not running(daemon), "everything to end")


def test_an_unsafe_option_is_refused_by_its_name(monkeypatch):
    for name, value in [
        ("allow_repo", "--upload-pack=evil"),
        ("allow_repo", "https://ada:secret@example.org/sort.git"),
        ("share_variable", "BENCHYARD_DATA"),
        ("share_variable", "IS_NOT_SET"),
        ("share_folder", "~"),
    ]:
        with pytest.raises(UserError, match=f"^--{name.replace('_', '-')}: (?!.*ada:secret)"):
            AllowedRepos(load_settings(**{name: [value]}))

    urls = ["/with space", "git@example.org:sort.git"]
    for name, value in load_settings(allow_repo=urls).repo_variables().items():
        monkeypatch.setenv(name, value)
    assert (load_settings().allow_repo, load_settings().no_sandbox) == (urls, False)


def test_a_forks_pull_request_cannot_change_the_cached_build_of_its_base(tmp_path):
    repo = Repo(tmp_path / "remote")
    repo.git("checkout", "--quiet", "--detach")
    fork = repo.commit({"benchyard.toml": REPORTS_COST.replace("'echo", "'echo 5 >cost; echo")})
    repo.git("update-ref", "refs/pull/1/head", fork)
    repo.git("checkout", "--quiet", "main")
    check = RepoTask(kind="check", base="main", rev=fork, limits={"seconds": 1})
    assert "--allow-fork-pull-requests" in on_node(repo, check).failure
    assert on_node(repo, check, allow_fork_pull_requests=True).paired.progress.cases
    (result,) = on_node(repo, allow_fork_pull_requests=True).measured.results
    assert result.value == pytest.approx(1e-6)


def test_a_node_refuses_what_it_was_not_told_to_run_or_cannot_confine(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "remote")
    other = RepoAssignment(url=str(repo.path), task=MEASURE)
    node = AllowedRepos(load_settings(allow_repo=["/another"]))
    assert "--allow-repo" in node.run(other, 60, lambda: None).failure

    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    refusal = on_node(repo).failure
    assert ("No permissions" in refusal, "--no-sandbox" in refusal) == (True, True)
    assert on_node(repo, no_sandbox=True).measured.results
