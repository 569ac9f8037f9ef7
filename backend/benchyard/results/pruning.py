"""Removes old raw samples, job logs and imported originals on request. Every summary stays.

A request does one bounded step and says where the next begins, so that no transaction is long.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.moments import now
from benchyard.core.projects import ProjectField
from benchyard.db import bulk
from benchyard.db.project_order import in_id_order
from benchyard.db.tables.imports import FilePart, Import
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Samples, StoredResult

Kind = Literal["samples", "logs", "originals"]
KINDS: tuple[Kind, ...] = get_args(Kind)
PRUNED_LOG = "The log was pruned."
ROWS_IN_STEP = 5000  # Results, jobs or imports that one step looks at.
BYTES_IN_STEP = 50_000_000  # It ends sooner if it has found this much to remove.


class PruneRequest(Body):
    older_than_days: float = Field(
        ge=0,
        le=36_500,
        description="Remove data that is older than this. Samples count from their measurement, "
        "logs from the end of their job, and original files from their import.",
    )
    kinds: list[Kind] = Field(list(KINDS), min_length=1, max_length=len(KINDS))
    dry_run: bool = Field(False, description="Only count what would be removed.")
    cursor: Annotated[str, Field(pattern=rf"^({'|'.join(KINDS)}):[0-9]{{1,18}}$")] | None = Field(
        None, description="To continue, give the field `next` of the previous reply."
    )
    project: ProjectField = None


class Amount(BaseModel):
    count: int = Field(0, description="How many results, jobs or imports had data of this kind.")
    bytes: int = 0


class PruneStep(BaseModel):
    pruned: dict[Kind, Amount] = Field(description="What this request alone removed.")
    dry_run: bool
    next: str | None = Field(description="Send this as `cursor` to continue. Null at the end.")


@dataclass(frozen=True)
class _Prunable:
    """A kind of data, which belongs to the rows of `owner`."""

    owner: Any
    is_old: Callable[[datetime], Any]
    sizes: Callable[[Session, list[int]], Any]  # Of those of these owners that still have data.
    remove: bulk.ForEach


def _sizes(owner_id: Any, content: Any) -> Callable[[Session, list[int]], Any]:
    size = sa.func.length(content)
    query = sa.select(owner_id, sa.func.sum(size)).where(size > 0).group_by(owner_id)
    return bulk.ForEach(owner_id, query.order_by(owner_id)).run


def _log_sizes(session: Session, job_ids: list[int]) -> Any:
    is_postgres = bulk.is_postgres(session)
    size = sa.func.octet_length(Job.log) if is_postgres else sa.func.length(Job.log.cast(sa.BLOB))
    query = sa.select(Job.id, size).where(Job.log.not_in(["", PRUNED_LOG])).order_by(Job.id)
    return bulk.ForEach(Job.id, query).run(session, job_ids)


_PRUNABLE: dict[Kind, _Prunable] = {
    # The emptied row shows that there were samples, and keeps how they were taken.
    "samples": _Prunable(
        StoredResult,
        lambda cutoff: StoredResult.measured_at < cutoff,
        _sizes(Samples.result_id, Samples.packed_seconds),
        bulk.ForEach(Samples.result_id, sa.update(Samples).values(packed_seconds=b"")),
    ),
    "logs": _Prunable(
        Job,
        lambda cutoff: Job.finished_at < cutoff,
        _log_sizes,
        bulk.ForEach(Job.id, sa.update(Job).values(log=PRUNED_LOG)),
    ),
    # The files' fingerprints stay, so that importing one again still adds nothing.
    "originals": _Prunable(
        Import,
        lambda cutoff: (Import.created_at < cutoff) & ~Import.is_unfinished,
        _sizes(FilePart.import_id, FilePart.content),
        bulk.ForEach(FilePart.import_id, sa.delete(FilePart)),
    ),
}


def prune_step(session: Session, request: PruneRequest, project_id: int | None) -> PruneStep:
    """Goes through the kinds until one has more than a step's worth. None means all projects."""
    kinds = [kind for kind in KINDS if kind in request.kinds]
    pruned = {kind: Amount() for kind in kinds}
    first_kind, _, last_id = (request.cursor or f"{KINDS[0]}:0").partition(":")
    for kind in kinds:
        if KINDS.index(kind) >= KINDS.index(first_kind):
            after_id = int(last_id) if kind == first_kind else 0
            pruned[kind], end_id = _prune(session, _PRUNABLE[kind], request, project_id, after_id)
            if end_id:
                return PruneStep(pruned=pruned, dry_run=request.dry_run, next=f"{kind}:{end_id}")
    return PruneStep(pruned=pruned, dry_run=request.dry_run, next=None)


def _prune(
    session: Session, data: _Prunable, request: PruneRequest, project_id: int | None, after_id: int
) -> tuple[Amount, int | None]:
    """Also returns the id after which the next step begins, if there are more rows."""
    owner, cutoff = data.owner, now() - timedelta(days=request.older_than_days)
    query = sa.select(owner.id, data.is_old(cutoff)).limit(ROWS_IN_STEP)
    if project_id is None:
        query = query.where(owner.id > after_id).order_by(owner.id)
    else:
        query = in_id_order(query, owner, project_id, after_id)
    rows = session.execute(query).all()
    end_id = rows[-1].id if len(rows) == ROWS_IN_STEP else None
    chosen_ids: list[int] = []
    size = 0
    for owner_id, own_size in data.sizes(session, [row[0] for row in rows if row[1]]).all():
        if size >= BYTES_IN_STEP:
            end_id = chosen_ids[-1]
            break
        chosen_ids.append(owner_id)
        size += own_size
    if chosen_ids and not request.dry_run:
        data.remove.run(session, chosen_ids)
    return Amount(count=len(chosen_ids), bytes=size), end_id
