"""How a run names its commit and branch, and how commits become links."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote as escape
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, Field

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, quote
from benchyard.core.moments import EARLIEST
from benchyard.core.text import Label

COMMIT_TAG, BRANCH_TAG = "commit", "branch"
MAX_PARENTS = 100  # The largest merge of Linux has 66.
MAX_ANCESTORS = 1000
MIN_ABBREVIATION = 7  # The digits of git's shortest default abbreviation.

_UNCOMMITTED = "-dirty"  # It marks the name of a checkout that has changes, which has no page.
_LATEST_TIME = datetime(9000, 1, 1, tzinfo=UTC)
_HASH = re.compile(rf"[0-9a-fA-F]{{{MIN_ABBREVIATION},64}}")
_SCP_ADDRESS = re.compile(r"(?:[^@/:]+@)?([^@/:]+):(?!//)/?(.+)")  # git@github.com:acme/sort.git
_HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")
_PATH = re.compile(r"(/[\w.~%+-]+)+", re.ASCII)


def normal_commit(name: str) -> str:
    """A hash in lower case. Any other name of a revision, such as "V1.2", stays as it is."""
    return name.lower() if _HASH.fullmatch(name) else name


def normal_branch(name: str) -> str:
    """CI systems write the branch `main` as `refs/heads/main` or `origin/main` too."""
    return re.sub(r"^(refs/heads/|(refs/remotes/)?origin/)(?=.)", "", name)


def is_full_hash(name: str) -> bool:
    return len(name) in (40, 64) and bool(_HASH.fullmatch(name))


def may_be_abbreviation(name: str) -> bool:
    return len(name) < 40 and bool(_HASH.fullmatch(name))


def short_commit(name: str) -> str:
    """The first digits of a full hash, for display. Any other name stays whole."""
    return name[:MIN_ABBREVIATION] if is_full_hash(name) else name


def describe_range(after: str | None, through: str) -> str:
    """A range as `git log` takes it."""
    return "..".join(short_commit(name) for name in (after, through) if name)


def is_same_commit(one: str, other: str) -> bool:
    """Only a full hash has abbreviations, so that build 1000001 is not build 10000010."""
    short, full = sorted(map(normal_commit, (one, other)), key=len)
    is_abbreviated = may_be_abbreviation(short) and is_full_hash(full) and full.startswith(short)
    return short == full or is_abbreviated


def _storable_time(moment: datetime) -> datetime:
    if not EARLIEST <= moment < _LATEST_TIME:
        raise ValueError("must lie between the years 1970 and 9000")
    return moment


class CommitInfo(Body):
    """A commit. Benchyard uses its parents and its time to sort results into commit order."""

    commit: Label = Field(description="A full or abbreviated hash, or another name of a revision.")
    parents: list[Label] | None = Field(
        default=None, max_length=MAX_PARENTS, description="The parent commits, in git's order."
    )
    committed_at: Annotated[AwareDatetime, AfterValidator(_storable_time)] | None = Field(
        default=None, description="The committer's date, with a time zone."
    )


class GitInfo(CommitInfo):
    """The commit that a run measured."""

    branch: Label | None = Field(
        default=None,
        description="The branch that was measured. The default is the project's default branch.",
    )
    ancestors: list[CommitInfo] = Field(
        default=[],
        max_length=MAX_ANCESTORS,
        exclude_if=lambda ancestors: not ancestors,
        description="Earlier commits in this one's history, which link it to commits that were "
        "measured before.",
    )


def tags_with_git(tags: Mapping[str, str], git: GitInfo | None) -> dict[str, str]:
    """The tags, with `commit` and `branch` set from `git`. A tag that contradicts it is refused."""
    merged = dict(tags)
    if git is None:
        return merged
    if not is_same_commit(merged.setdefault(COMMIT_TAG, git.commit), git.commit):
        raise _contradiction(COMMIT_TAG, git.commit, tags)
    if git.branch:
        tagged = merged.setdefault(BRANCH_TAG, normal_branch(git.branch))
        if normal_branch(tagged) != normal_branch(git.branch):
            raise _contradiction(BRANCH_TAG, git.branch, tags)
    return merged


def _contradiction(name: str, value: str, tags: Mapping[str, str]) -> BadInput:
    message = f"is {quote(value)}, but the tag {name} is {quote(tags[name])}; give only one of them"
    return BadInput.at(f"git.{name}", message)


def repository_page(address: str | None) -> str | None:
    """The web page of a repository, from its https, ssh or scp-style address.

    It holds no user name or password. The result is None for any other address.
    """
    address = (address or "").strip()
    if scp := _SCP_ADDRESS.fullmatch(address):
        if "@" not in address and "." not in scp[1]:  # Such as "javascript:x" or "C:/code".
            return None
        address = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(address)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    path = parts.path.rstrip("/").removesuffix(".git")
    if not (_HOST.fullmatch(host) and _PATH.fullmatch(path)):
        return None
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{host}{f':{port}' if port else ''}{path}"
    return f"https://{host}{path}" if parts.scheme in ("ssh", "git", "git+ssh") else None


def commit_url(repository_url: str | None, sha: str) -> str | None:
    if _UNCOMMITTED in sha or not (page := repository_page(repository_url)):
        return None
    route = {"gitlab": "-/commit", "bitbucket": "commits"}.get(_forge(page), "commit")
    return f"{page}/{route}/{escape(sha, safe='')}"


def range_url(repository_url: str | None, after: str, through: str) -> str | None:
    """The page that lists the commits after `after`, up to and including `through`."""
    if _UNCOMMITTED in after + through or not (page := repository_page(repository_url)):
        return None
    old, new = escape(after, safe=""), escape(through, safe="")
    if _forge(page) == "bitbucket":
        return f"{page}/branches/compare/{new}%0D{old}"
    return f"{page}/{'-/' if _forge(page) == 'gitlab' else ''}compare/{old}...{new}"


def _forge(page: str) -> str:
    """Gitea and Forgejo have GitHub's routes, and a GitLab on any host redirects from them."""
    host = urlsplit(page).netloc
    return next((name for name in ("gitlab", "bitbucket") if name in host), "github")
