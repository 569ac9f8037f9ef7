import pytest

from benchyard.core.git import commit_url, is_same_commit, normal_branch, range_url


@pytest.mark.parametrize(
    ("address", "page", "commit", "commits"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b", "commit/2", "compare/1...2"),
        (
            "https://ci:secret@gitlab.com/a/b/c.git/",
            "https://gitlab.com/a/b/c",
            "-/commit/2",
            "-/compare/1...2",
        ),
        (
            "ssh://git@bitbucket.org:22/a/b",
            "https://bitbucket.org/a/b",
            "commits/2",
            "branches/compare/2%0D1",
        ),
        ("http://gitea:3000/a/b?token=x", "http://gitea:3000/a/b", "commit/2", "compare/1...2"),
    ],
)
def test_each_forge_gets_its_own_links(address, page, commit, commits):
    assert commit_url(address, "2") == f"{page}/{commit}"
    assert range_url(address, "1", "2") == f"{page}/{commits}"


def test_only_a_web_page_is_linked_and_a_name_stays_text():
    scripts = ("javascript:alert(1)", "javascript://a.b/c", "data:text/html,x")
    for address in (*scripts, None, "/srv/code", "file:///a/b", 'https://a.b/"x', "https://[a/b"):
        assert commit_url(address, "abc") is None, address
    assert commit_url("https://a.b/c", '../"?') == "https://a.b/c/commit/..%2F%22%3F"
    assert commit_url("https://a.b/c", "2ee761e-dirty-c4473bca") is None


def test_spellings_of_one_commit_or_branch_are_equal():
    assert is_same_commit("1234567", "1234567" + "AB" * 16 + "c")
    assert not is_same_commit("1000001", "10000010")
    assert not is_same_commit("V1", "v1")
    assert set(map(normal_branch, ("refs/heads/a/b", "origin/a/b", "a/b"))) == {"a/b"}
