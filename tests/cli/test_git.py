"""`--git`, on real repositories."""

import json
import os
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from benchyard.cli.git.option import GIT, GitCommand, read_git
from benchyard.cli.options import argument
from benchyard.core.errors import BadInput
from tests.support.api import ADMIN_TOKEN
from tests.support.git import COMMITTED_AT, git
from tests.support.processes import cli

A, B, C = "a" * 40, "b" * 40, "c" * 40


def commit(folder, text):
    (folder / "sort.c").write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", f"{text}\n\ncommit {A}\nparent {B}")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def ci(monkeypatch, tmp_path):
    """Starts outside any checkout and pipeline. Call it to enter a pipeline."""

    def enter(event=None, **variables):
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "CI_"))]:
            monkeypatch.delenv(name)
        if event:
            repository = {"full_name": "acme/sort", "default_branch": "main"}
            (tmp_path / "event.json").write_text(json.dumps(event | {"repository": repository}))
            variables["GITHUB_EVENT_PATH"] = str(tmp_path / "event.json")
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    enter()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    return enter


@pytest.fixture
def repo(tmp_path):
    """`main` has two commits, and the second merges `faster`."""
    folder = tmp_path / "sort"
    git(tmp_path, "init", "-qb", "main", "sort")
    first = commit(folder, "first")
    git(folder, "switch", "-qc", "faster")
    faster = commit(folder, "faster")
    git(folder, "switch", "-q", "main")
    git(folder, "merge", "-q", "--no-ff", "-m", "Merge", "faster")
    return folder, first, faster, git(folder, "rev-parse", "HEAD")


def read(path=".", **tags):
    return read_git(Path(path), tags)


def pull_request(head, owner="acme", branch="faster"):
    source = {"ref": branch, "sha": head, "repo": {"full_name": f"{owner}/sort"}}
    return {"pull_request": {"number": 7, "head": source, "base": {"sha": B}}}


def test_a_checkout_gives_its_commit_branch_and_ancestors(repo, tmp_path):
    folder, first, faster, merge = repo
    (folder / "results.json").write_text("untracked")
    found = read(folder)
    ancestors = {each["commit"]: each["parents"] for each in found.pop("ancestors")}
    assert ancestors == {first: [], faster: [first]}
    expected = {"commit": merge, "parents": [first, faster], "committed_at": COMMITTED_AT}
    assert found == expected | {"branch": "main"}

    git(tmp_path, "clone", "-q", "--depth=1", f"file://{folder}", "shallow")
    assert read("shallow") == found

    git(folder, "worktree", "add", "-q", "--detach", "../old", first)
    assert read("old")["branch"] == "main"
    git("old", "checkout", "-q", faster)
    assert read("old")["branch"] == "faster"
    unnamed = commit(tmp_path / "old", "experiment")
    assert read("old")["branch"] == f"detached:{unnamed[:7]}"
    assert read("old", branch="trial")["branch"] == "trial"


def test_uncommitted_changes_are_not_recorded_as_the_commit(repo, capsys):
    folder, *_, merge = repo
    (folder / "sort.c").write_text("one idea")
    one = read(folder)
    assert (one["branch"], one["parents"]) == ("dirty:main", [merge])
    assert one["ancestors"][0]["commit"] == merge
    assert "uncommitted changes (sort.c)" in capsys.readouterr().err
    (folder / "sort.c").write_text("another idea")
    assert len({merge, one["commit"], read(folder)["commit"]}) == 3
    assert read(folder, commit=merge[:12])["commit"] == merge


def test_a_pipeline_names_the_branch_of_the_commit_that_it_checked_out(repo, ci):
    folder, first, faster, merge = repo
    ci(pull_request(merge, "bob", "main"), GITHUB_SHA=C, GITHUB_REF="refs/pull/7/merge")
    assert read(folder)["branch"] == "bob:main"
    ci(pull_request(A, "bob", "main"), GITHUB_SHA=C, GITHUB_REF="refs/pull/7/merge")
    assert read(folder)["branch"] == "bob:main"  # Bob has pushed again since the event.
    git(folder, "checkout", "-q", first)  # The job measures the base too.
    assert (read(folder)["commit"], read(folder)["branch"]) == (first, "main")

    request = {"SOURCE_BRANCH_NAME": "fix", "TARGET_BRANCH_NAME": "2.x", "DIFF_BASE_SHA": first}
    ci(CI_COMMIT_SHA=A, **{f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()})
    assert read(folder)["branch"] == "2.x"

    ci(CI_COMMIT_SHA=first, CI_COMMIT_TAG="v1")
    assert read(folder)["branch"] == "main"
    git(folder, "checkout", "-q", faster)
    ci(GITHUB_SHA=faster, GITHUB_REF="refs/tags/rc1")
    assert read(folder)["branch"] == "tag:rc1"

    before = {"head_sha": C, "head_branch": "main", "head_repository": {"full_name": "bob/sort"}}
    ci({"workflow_run": before}, GITHUB_SHA=faster, GITHUB_REF="refs/heads/main")
    assert read() == {"commit": C, "branch": "bob:main"}
    with pytest.raises(BadInput, match="started for bob:main"):
        read(folder)


def test_without_git_the_variables_say_everything(ci, monkeypatch):
    with pytest.raises(BadInput, match="--git: cannot read a commit"):
        read()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BadInput, match="git is not installed"):
        read()

    push = {"before": B, "commits": [{}], "head_commit": {"timestamp": COMMITTED_AT}}
    ci(push, GITHUB_SHA=A, GITHUB_REF="refs/heads/fix/sort", GITHUB_HEAD_REF="")
    assert list(read().values()) == [A, "fix/sort", [B], COMMITTED_AT]
    with pytest.raises(BadInput, match="misspelt"):
        read("misspelt")
    ci(push | {"forced": True}, GITHUB_SHA=A, GITHUB_REF="refs/heads/gh-readonly-queue/main/pr-7")
    assert list(read().values()) == [A, "gh-readonly-queue/main/pr-7", COMMITTED_AT]
    ci(pull_request(C), GITHUB_SHA=A, GITHUB_REF="refs/pull/7/merge")
    assert read() == {"commit": A, "branch": "faster", "parents": [B, C]}
    ci(GITHUB_SHA=A, GITHUB_REF="refs/pull/7/merge", GITHUB_HEAD_REF="main")
    assert read() == {"commit": A, "branch": "pull:7"}
    target = {"GITHUB_REF": "refs/heads/main", "GITHUB_EVENT_NAME": "pull_request_target"}
    ci(pull_request(C, "bob"), GITHUB_SHA=B, **target)
    assert read() == {"commit": C, "branch": "bob:faster"}

    ci(CI_COMMIT_SHA=A, CI_COMMIT_BRANCH="main", CI_COMMIT_TIMESTAMP=COMMITTED_AT)
    assert read() == {"commit": A, "branch": "main", "committed_at": COMMITTED_AT}
    request = {"SOURCE_BRANCH_NAME": "main", "TARGET_BRANCH_SHA": B, "SOURCE_BRANCH_SHA": C}
    request |= {"SOURCE_PROJECT_PATH": "bob/sort", "PROJECT_PATH": "acme/sort"}
    ci(CI_COMMIT_SHA=A, **{f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()})
    assert read() == {"commit": A, "branch": "bob:main", "parents": [B, C]}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_submit_records_the_commit_and_the_lists_show_it(repo, api, served):
    folder, first, faster, merge = repo
    server = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    assert cli("submit", "--git", folder, "stream", **server).returncode == 0
    run = api.get("/runs/1").json()
    assert (run["commit"], run["branch"], run["parents"]) == (merge, "main", [first, faster])
    listed = cli("runs", "--branch", "main", **server).stdout.split()
    assert {run["author"].split()[0], "main", merge[:7]} <= set(listed)


def test_the_word_after_the_option_is_its_path_only_if_it_can_be(tmp_path):
    app, optional = typer.Typer(), argument("", default=None)

    @app.command(cls=GitCommand)
    def show(paths: list[str] = optional, name: str = "", git: Path | None = GIT):
        print(git, *paths or [])

    (tmp_path / "sort/.git").mkdir(parents=True)
    (tmp_path / "results").mkdir()
    (tmp_path / "a.json").touch()
    for line, expected in {
        "a.json --git": ". a.json",
        "--git a.json": ". a.json",
        "--git results a.json": ". results a.json",
        "--git - --name x": ". -",
        "--git sort a.json": "sort a.json",
        "a.json --git sort/src": "sort/src a.json",
        "--git=results a.json": "results a.json",
        "--name --git a.json": "None a.json",
        "-- --git": "None --git",
    }.items():
        assert CliRunner().invoke(app, line).output.strip() == expected, line
