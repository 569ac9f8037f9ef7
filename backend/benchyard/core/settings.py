"""Every `BENCHYARD_*` setting, and the files that Benchyard keeps in its data folder."""

import os
import re
import shlex
import tempfile
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from benchyard.core.errors import BadInput, Problem, UserError
from benchyard.core.repo_urls import RepoUrl
from benchyard.core.validation_wording import plain_message

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
# A token travels in a header, so it must be visible ASCII.
Secret = Annotated[str, Field(pattern=r"^[!-~]+$", min_length=8, max_length=200)]
# In a variable, a list is written as a shell's words: with spaces between them, and quotes.
_WORDS = BeforeValidator(lambda given: shlex.split(given) if isinstance(given, str) else given)
# The settings that are also options of `worker` and `up`.
REPO_OPTIONS = (
    *("allow_repo", "allow_fork_pull_requests", "no_sandbox", "share_folder", "share_variable"),
)

# SQLite's write-ahead log needs memory that all its users share, which these cannot give.
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "lustre", "gpfs", "beegfs", "ceph"),
    *("fuse.sshfs", "fuse.glusterfs"),
}


def _verify_tls(url: str) -> str:
    """Makes `rediss://` verify the certificate. By default, Celery would trust any server."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"


def _secure_issuer(url: str) -> str:
    """Whoever could change a provider's replies on their way could sign in as anyone."""
    if not re.fullmatch(r"https://\S+|http://(localhost|127\.0\.0\.1|\[::1])(:\d+)?(/\S*)?", url):
        raise ValueError(
            "must be an https:// address; http:// is allowed only for a loopback address"
        )
    return url


def _shareable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name) or name.upper().startswith("BENCHYARD_"):
        raise ValueError(
            "must be the name of a variable, such as CC, and must not start with BENCHYARD_"
        )
    return name


class LocalAccess(BaseModel):
    """How the CLI finds the server that was last started on this data folder."""

    url: str
    token: str
    has_database_url: bool = False


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BENCHYARD_", env_ignore_empty=True, str_strip_whitespace=True
    )

    data: Folder = Field(default_factory=lambda: platformdirs.user_data_path("benchyard"))
    database_url: str | None = Field(None, repr=False)
    broker_url: Annotated[str, AfterValidator(_verify_tls)] | None = Field(None, repr=False)

    admin_token: Secret | None = Field(None, repr=False)
    join_token: Secret | None = Field(None, repr=False)
    anonymous_read: bool = False
    public_url: str | None = Field(None, pattern=r"^https?://[^\s/?#@]+/?$")
    oidc_issuer: Annotated[str, AfterValidator(_secure_issuer)] | None = None
    oidc_client_id: str | None = Field(None, validate_default=True)
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_name: str = Field("SSO", max_length=60)
    lease_seconds: float = Field(30, ge=1, le=3600)
    time_limit_seconds: float = Field(3600, ge=1, le=1e7)

    build_cache: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("benchyard") / "builds"
    )
    build_cache_gb: float = Field(20, ge=0, le=1e6)
    repo_disk_gb: float = Field(10, gt=0, le=1e6)
    repo_memory_gb: float | None = Field(None, gt=0, le=1e6)
    allow_repo: Annotated[list[RepoUrl], NoDecode, _WORDS] = []
    allow_fork_pull_requests: bool = False
    no_sandbox: bool = False
    share_folder: Annotated[list[Folder], NoDecode, _WORDS] = []
    share_variable: Annotated[
        list[Annotated[str, AfterValidator(_shareable)]], NoDecode, _WORDS
    ] = []

    url: str | None = Field(None, pattern=r"^https?://\S+$")
    token: str | None = Field(None, pattern=r"^[!-~]+$", repr=False)
    project: str | None = None
    node_dir: Folder | None = None
    # Not the user's own temporary folder: the lock must hold against every user of the machine.
    lock_file: Folder = Path("/tmp/benchyard.lock")

    @field_validator("oidc_client_id")
    @classmethod
    def _given_with_the_issuer(cls, client_id: str | None, info: ValidationInfo) -> str | None:
        if "oidc_issuer" in info.data and bool(client_id) != bool(info.data["oidc_issuer"]):
            raise ValueError("must be set together with BENCHYARD_OIDC_ISSUER")
        return client_id

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data / 'benchyard.sqlite'}"

    @property
    def broker(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self.data / 'queue.sqlite'}"

    def repo_variables(self) -> dict[str, str]:
        """The variables that give another process the same `REPO_OPTIONS`."""
        return {
            f"BENCHYARD_{name}".upper(): shlex.join(value)
            if isinstance(value, list)
            else str(value)
            for name, value in self.model_dump(mode="json", include=set(REPO_OPTIONS)).items()
        }

    def read_local_access(self) -> LocalAccess | None:
        try:
            return LocalAccess.model_validate_json((self.data / "access.json").read_bytes())
        except (OSError, ValidationError):
            return None

    def write_local_access(self, access: LocalAccess) -> None:
        access = access.model_copy(update={"has_database_url": self.database_url is not None})
        write_private(self.data / "access.json", access.model_dump_json())

    def local_access_to(self, url: str) -> LocalAccess | None:
        """Returns None if the URL is another server's, which must never get the local token."""
        local = self.read_local_access()
        is_local = local and local.url == url.replace("://localhost:", "://127.0.0.1:")
        return local if is_local else None

    def server_access(self) -> tuple[str, str | None]:
        """The server's URL, and a token for it."""
        if self.url:
            url = self.url.rstrip("/")
        elif last_started := self.read_local_access():
            url = last_started.url
        else:
            raise UserError(
                "This command needs a server. Start one with `benchyard up`, or set "
                "BENCHYARD_URL and "
                "BENCHYARD_TOKEN to use one on another machine."
            )
        local = self.local_access_to(url)
        return url, self.token or (local.token if local else None)


def load_settings(**options: Any) -> Settings:
    """An option of the command line, if it was given, replaces the variable of its name."""
    given = {name: value for name, value in options.items() if value}

    def source_of(name: object) -> str:
        return f"--{name}".replace("_", "-") if name in given else f"BENCHYARD_{name}".upper()

    try:
        return Settings(**given)
    except ValidationError as error:
        # pydantic's own text would repeat the value, which may be a secret.
        raise BadInput(
            [Problem(source_of(item["loc"][0]), plain_message(item)) for item in error.errors()]
        ) from None


def prepare_folder(folder: Path, setting: str = "BENCHYARD_DATA") -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UserError(
            f"Cannot write to the data folder {folder} ({reason}); set {setting} to another."
        ) from None


def network_file_system(folder: Path) -> str | None:
    """The kind of the folder's file system, such as nfs, unless it is a local one."""
    import psutil

    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    real = folder.resolve()
    kind = next((kinds[path] for path in (real, *real.parents) if path in kinds), None)
    return kind if kind in _NETWORK_FILE_SYSTEMS else None


def require_local_disk(folder: Path) -> None:
    if kind := network_file_system(folder):
        raise UserError(
            f"The data folder {folder} is on a network file system ({kind}), where SQLite can "
            "lose data; set BENCHYARD_DATA to a folder on a local disk."
        )


def write_private(path: Path, text: str) -> None:
    """Replaces a file in one step, durably, with mode 0600."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
