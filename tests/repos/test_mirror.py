"""What a node fetches from a remote, and which of its revisions it accepts."""

import pytest

from benchyard.core.errors import BadInput
from benchyard.core.repo_outcomes import RepoFailure
from benchyard_worker.agent.repos.mirror import Mirror
from tests.support.repos import Repo


def fetched(url, folder, allows_pull_requests=False, disk_bytes=10**9):
    mirror = Mirror(str(url), folder / "mirror", allows_pull_requests, lambda: None)
    mirror.fetch(disk_bytes)
    return mirror


def test_a_revision_must_be_reachable_and_only_the_main_line_gets_the_default_branch(tmp_path):
    repo = Repo(tmp_path / "remote")

    def commit_on(ref):
        repo.git("checkout", "--quiet", "--detach", repo.first)
        repo.git("update-ref", ref, commit := repo.commit({}, ref))
        return commit

    def branch_of(name):
        return mirror.branch_of(mirror.resolve(name, "rev"), name)

    refs = ("heads/topic", "heads/merged", "tags/main", "pull/7/head")
    topic, merged, tagged, fork = (commit_on(f"refs/{ref}") for ref in refs)
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", merged)
    repo.git("branch", "--quiet", "--delete", "merged")
    mirror = fetched(repo.path, tmp_path, allows_pull_requests=True)
    assert mirror.latest().parents == mirror.resolve("main", "rev").parents == [repo.first, merged]
    ancestors = {each.commit: each.parents for each in mirror.ancestors(mirror.latest())}
    assert ancestors == {merged: [repo.first], repo.first: []}
    names = [repo.first, "main", topic, tagged, merged, fork, "pull/7/head"]
    branches = ["main", "main", "topic", "tag:main", f"detached:{merged[:7]}", "pull:7", "pull:7"]
    assert list(map(branch_of, names)) == branches

    repo.git("branch", "--quiet", "-D", "topic")
    (tmp_path / "mirror/refs/heads/topic.lock").touch()  # As a cancelled fetch leaves it.
    mirror = fetched(repo.path, tmp_path)
    for name in ("topic", topic, fork, "pull/7/head", f"--output={tmp_path}/written", ":/Change"):
        with pytest.raises(BadInput, match="is on no branch or tag"):
            mirror.resolve(name, "rev")
    assert not (tmp_path / "written").exists()


def test_the_owners_git_settings_serve_only_to_fetch(tmp_path, monkeypatch, caplog):
    repo = Repo(tmp_path / "remote", **{".gitattributes": "* filter=lfs"})
    (settings := tmp_path / "gitconfig").write_text(f"""
        [url "{repo.path}"]
            insteadOf = /alias
        [url "{tmp_path}/secret-word"]
            insteadOf = /gone
        [filter "lfs"]
            smudge = touch {tmp_path}/ran
    """)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    mirror = fetched("/alias", tmp_path)
    mirror.export(mirror.latest(), tmp_path / "checkout", [], "", lambda: None)
    assert (tmp_path / "checkout/cost").read_text() == "1000"

    for url in ("/gone", f"--upload-pack=touch {tmp_path}/ran"):
        with pytest.raises(RepoFailure, match="cannot fetch") as failure:
            fetched(url, tmp_path)
        assert "secret-word" not in str(failure.value)
    assert ("secret-word" in caplog.text, (tmp_path / "ran").exists()) == (True, False)

    with pytest.raises(RepoFailure, match="BENCHYARD_REPO_DISK_GB"):
        fetched("/alias", tmp_path, disk_bytes=1000)
    assert not (tmp_path / "mirror").exists()
