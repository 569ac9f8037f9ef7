"""The messages between a worker and the server."""

import hashlib
from importlib.metadata import version
from typing import Annotated

from pydantic import BaseModel, Field, model_validator

from benchyard.core.case_spec import CaseSpec
from benchyard.core.errors import Conflict, quote
from benchyard.core.machine import Capacity, Gpu, Hardware
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import PairOutcome, PairProgress, PairSpec
from benchyard.core.repo_outcomes import Paired
from benchyard.core.repo_tasks import RepoAssignment, RepoOutcome
from benchyard.core.repo_urls import RepoUrl
from benchyard.core.results import Text
from benchyard.core.runtimes import RuntimeProfiles
from benchyard.core.text import Label, Word

# Raise this with any change after which an old worker and a new server cannot work together.
PROTOCOL = 2
# Identifies the running worker, so that a copy of a node's folder cannot act as the node.
HOLDER_HEADER = "Benchyard-Holder"
MAX_LABELS = 32
MAX_ALLOWED_REPOS = 200
MAX_RENEWAL_BYTES = 1_000_000
WAITING_FOR_TURN = (
    "Waiting for its turn: a machine runs one job, or one `benchyard bench`, at a time."
)


def node_id_of(key: str) -> str:
    """A node's public id. Only the machine that keeps the key can join under it."""
    return hashlib.sha256(key.encode()).hexdigest()[:16]


class NodeProfile(BaseModel):
    protocol: int = PROTOCOL
    hostname: Label
    version: Label
    hardware: Hardware
    capacity: Capacity
    backends: dict[Label, Annotated[list[Label], Field(max_length=16)]] = Field(
        max_length=200, description="For each workload, the backends that this node has."
    )
    packages: dict[Label, Label] = Field(
        {}, max_length=200, description="For each added workload, its package and version."
    )
    gpus: Annotated[list[Gpu], Field(max_length=64)] | None = Field(
        [],
        description="The node's GPUs. If it is null, they could not be listed, and the "
        "server keeps "
        "its earlier list.",
    )
    runtimes: RuntimeProfiles = Field(
        {}, description="The node's runtimes, by name. Every node has `default`."
    )
    allowed_repos: list[RepoUrl] = Field(
        [], max_length=MAX_ALLOWED_REPOS, description="The URLs given to `--allow-repo`."
    )
    repo_refusal: Text | None = Field(
        None,
        description="Why the node refuses all repositories, such as a sandbox that cannot start.",
    )
    is_batch: bool = Field(
        False,
        description="Whether the worker exits when it is idle. Nobody is notified when such a "
        "node goes offline.",
    )

    @model_validator(mode="before")
    @classmethod
    def _check_protocol(cls, fields: object) -> object:
        """This is checked before the other fields, which another protocol may have changed."""
        if isinstance(fields, dict) and fields.get("protocol", PROTOCOL) != PROTOCOL:
            raise Conflict(
                f"This worker (Benchyard {quote(fields.get('version'))}) speaks protocol "
                f"{quote(fields['protocol'])}, and the server (Benchyard {version('benchyard')}) "
                f"speaks {PROTOCOL}. Install the server's version on the node."
            )
        return fields


class JoinRequest(BaseModel):
    key: Label = Field(min_length=32)
    profile: NodeProfile
    labels: list[Word] = Field(
        [],
        max_length=MAX_LABELS,
        description="The node's labels. They are used only when it first joins.",
    )


class Joined(BaseModel):
    node_id: str
    token: str


class Registered(BaseModel):
    lease_seconds: float
    has_work: bool = Field(False, description="Whether a job is waiting for this node.")
    broker_url: str | None = Field(
        None, repr=False, description="The broker that wakes this node, with the node's login."
    )


class Assignment(BaseModel):
    job_id: int
    attempt_token: str
    case: CaseSpec | None = Field(
        None,
        description="The case to measure. For a pair, it is side A's first case. A repository's "
        "job has none.",
    )
    lease_seconds: float
    time_limit_seconds: float
    pair: PairSpec | None = None
    repo: RepoAssignment | None = None


class Attempt(BaseModel):
    attempt_token: Label


class Renewal(Attempt):
    processes_done: int = Field(0, ge=0, le=1000)
    progress: PairProgress | None = Field(
        None, description="A pair's progress, if it has finished new rounds."
    )
    paired: Paired | None = Field(
        None, description="The progress of a pair of two revisions, if it has finished new rounds."
    )


class Renewed(BaseModel):
    proceed: bool = Field(
        description="Whether to go on. It is false once the job is cancelled or claimed again."
    )


class Report(Attempt):
    outcome: Outcome = Field(
        description="What was measured. For a pair or a repository's job, it has only the time, "
        "the error "
        "and the log."
    )
    pair: PairOutcome | None = None
    repo: RepoOutcome | None = None
