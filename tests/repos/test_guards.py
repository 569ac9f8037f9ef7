"""Repositories that misbehave, on a node and with --local."""

import os
import socket
import subprocess
import sys
from contextlib import closing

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
from benchyard_worker.agent.repos.build_cache import Slot
from benchyard_worker.agent.repos.runner_process import RUNNER_FOLDER, RunnerProcess, runner_command
from benchyard_worker.agent.repos.sandbox import Sandbox
from benchyard_worker.runner import layout
from tests.support.misbehaving import building_with, running, sleep_command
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


def test_a_sandboxed_runner_can_be_stopped_and_profiled_and_keeps_its_layout(tmp_path):
    require("bwrap")
    slot, own_limits = Slot(tmp_path), limits.Limits.of(Settings())
    slot.checkout.mkdir()
    slot.scratch.mkdir()
    sandbox = Sandbox([], [], {}, own_limits.memory_bytes)
    command = runner_command([sys.executable, "-S"], own_limits)
    command = sandbox.wrap(command, slot, [RUNNER_FOLDER], is_build=False)
    with layout.fixed_addresses():
        runner = RunnerProcess(command, slot.checkout, sandbox.environment(slot), 10**9, True)

    def ask(*request):
        runner.send(*request)
        return runner.answer(60, lambda: None)

    with closing(runner):
        ask("build", "grep -q 00040000 /proc/self/personality")
        ask("start", {"command": "seq 1000000", "read": None, "warms_up": False})
        inside = psutil.Process(runner.pid).children(recursive=True)
        wait_until(lambda: {each.status() for each in inside} == {"stopped"}, "all to stop")
        assert ask("profile", {"perf": require("perf")}, 0.01, 1, {})["stacks"]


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
    daemon, endless = sleep_command(), sleep_command()
    suite = f"""
        import os
        def setup(): os.system("setsid {daemon} &")
        def time_it(): os.system("grep -q 1000 $ASV_BUILD_DIR/cost && {endless}")
    """
    repo = Repo(tmp_path / "remote", "[[benchmarks]]\npython = 'suite'", **{"suite/a.py": suite})
    repo.commit({"cost": 1})
    pair = processes.start(BENCHYARD, "check", "--repo", repo.path, "--base", "HEAD~", "--local")
    wait_until(lambda: running(endless), "the second side to start")
    started = psutil.Process(pair.process.pid).children(recursive=True)
    pair.kill()
    wait_until(lambda: all(map(is_gone, started)) and not running(daemon), "everything to end")


def test_a_runner_whose_parent_died_during_its_start_does_nothing(tmp_path):
    source, sink = os.pipe()
    os.write(sink, b'["build", ["touch ran"]]\n')
    os.close(sink)
    command = runner_command([sys.executable, "-S"], limits.Limits.of(Settings()))
    done = subprocess.run(command, stdin=source, cwd=tmp_path, process_group=0, check=False)
    os.close(source)
    assert (done.returncode, (tmp_path / "ran").exists()) == (-9, False)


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
