"""Which URLs may name a repository, and when two of them name the same one."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, StringConstraints

from benchyard.core.text import is_printable

MAX_URL = 500
_SCHEMES = ("https", "http", "ssh", "git", "file")
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\])"
_USER = r"[A-Za-z0-9_][A-Za-z0-9_.-]*@"
_SCP_ADDRESS = re.compile(rf"(?:{_USER})?{_HOST}:(?![:-]|//).+")  # git@github.com:acme/sort.git
_AUTHORITY = re.compile(rf"(?:{_USER})?{_HOST}(?::\d{{1,5}})?")
_FORMS = (
    "must be a URL such as https://github.com/acme/sort.git or git@github.com:acme/sort.git, "
    "or an absolute path on the node"
)


def checked_url(url: str) -> str:
    """Raises ValueError, which never repeats the URL, since that may hold a password."""
    if not is_printable(url) or len(url) > MAX_URL:
        raise ValueError(f"must be one line of at most {MAX_URL} characters")
    if url.startswith("/") or ("://" not in url and _SCP_ADDRESS.fullmatch(url)):
        return url
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ValueError(_FORMS) from None
    if parts.scheme not in _SCHEMES or not url.lower().startswith(f"{parts.scheme}://"):
        raise ValueError(_FORMS)
    has_login = parts.username is not None and parts.scheme != "ssh"
    if has_login or parts.password is not None or parts.query or parts.fragment:
        raise ValueError(
            "must hold no user name, password or query, because each node uses its own git "
            "credentials"
        )
    is_on_node = parts.scheme == "file"
    if not parts.path or (parts.netloc if is_on_node else not _AUTHORITY.fullmatch(parts.netloc)):
        raise ValueError(_FORMS)
    return url


RepoUrl = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(checked_url)]


def url_key(url: str) -> str:
    """Equal for spellings of one URL: a final slash, the host's case, and `file://` or a path.

    On a host, a final `.git` makes no difference. On a disk it names another folder.
    """
    url = url.rstrip("/")
    scheme, _, rest = url.partition("://")
    if url.startswith("/"):
        return url
    if scheme.lower() == "file":
        return rest
    if not rest:
        host, _, path = url.partition(":")
        return f"{host.lower()}:{path.removesuffix('.git')}"
    host, _, path = rest.partition("/")
    return f"{scheme.lower()}://{host.lower()}/{path.removesuffix('.git')}"


def is_same_url(one: str, other: str) -> bool:
    return url_key(one) == url_key(other)
