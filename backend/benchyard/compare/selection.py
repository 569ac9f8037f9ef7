"""What to compare, as an address says it, and the results that this selects."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy.orm import Session

from benchyard.compare.matching import By
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.catalogue.stream import STREAM, KernelName
from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.results import OWN_SOURCE
from benchyard.core.suites import NETWORK_SHAPES
from benchyard.core.text import parse_pairs, split_values
from benchyard.core.workload import as_text
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series
from benchyard.results.comparing import missing, queries
from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import Shape, shape_of
from benchyard.results.comparing.queries import comparable_run
from benchyard.results.comparing.rows import ResultRow, problem_of
from benchyard.results.comparing.schemas import MOST_SIDES, Names, RunId, Text
from benchyard.results.comparing.stale import current, in_service

_SHAPE = re.compile(r"(\d{1,10})[x×](\d{1,10})[x×](\d{1,10})")


class Selection(BaseModel):
    """`by` says which of the next four name the sides. The other three narrow the results."""

    by: By | None = Field(None, description="Otherwise whichever is given more than once.")
    hardware: Names = Field([], description="Ids or names of classes.")
    node: Names = Field([], description="Ids or host names.")
    backend: Names = []
    run: Annotated[
        list[RunId], BeforeValidator(lambda ids: [each for each in dict.fromkeys(ids) if each])
    ] = Field([], max_length=MOST_SIDES, description="One alone meets the run before it.")
    baseline: Text = Field(
        "", description="A side's key or label. Otherwise the first or the fullest."
    )
    workload: Text = ""
    name: Text = Field("", description="Of a result, such as triad.")
    params: Text = Field("", description="As asked or as run, such as `dtype=float32 batch=1,196`.")
    shapes: Text = Field("", description="Of fully-connected layers, such as `196x512x512 1x16x8`.")
    network: Text = Field("", description=f"Adds the shapes of: {'; '.join(NETWORK_SHAPES)}.")
    source: Text = Field("", description="The tool whose results fill the rows.")
    kernel: KernelName = Field("triad", description="For the ranking of memory bandwidth.")
    sort: Literal["case", "worst", "best"] | None = Field(
        None, description="Otherwise runs are sorted by the worst change, and the rest by case."
    )

    @property
    def dimension(self) -> By:
        several: list[By] = ["run", "hardware", "node", "backend"]
        several = [name for name in several if len(getattr(self, name)) > 1]
        return self.by or (several[0] if several else "run" if self.run else "hardware")

    def wanted_shapes(self) -> list[Shape]:
        if self.network and self.network not in NETWORK_SHAPES:
            raise BadInput.at("network", f"must be one of: {'; '.join(NETWORK_SHAPES)}")
        shapes: list[Shape] = list(NETWORK_SHAPES.get(self.network, []))
        for word in re.sub(r"\s*([x×])\s*", r"\1", self.shapes).replace(",", " ").split():
            if not (match := _SHAPE.fullmatch(word)):
                form = "batch x inputs x outputs, such as 196x512x512"
                raise BadInput.at("shapes", f"each must be {form}; got {quote(word)}")
            shapes.append(tuple(map(int, match.groups())))
        return list(dict.fromkeys(shapes))


@dataclass(frozen=True)
class Selected:
    rows: list[ResultRow]
    sources: list[str]
    runs: dict[int, Run]
    hardware_ids: list[int]
    node_ids: list[str]
    unmeasured_shapes: list[Shape]


def select(session: Session, inventory: Inventory, selection: Selection) -> Selected:
    hardware_ids = list(dict.fromkeys(inventory.hardware(name).id for name in selection.hardware))
    node_ids = list(dict.fromkeys(inventory.node(name).id for name in selection.node))
    shapes, by = selection.wanted_shapes(), selection.dimension
    workload = selection.workload or (FULLY_CONNECTED.name if shapes else "")
    given: dict[str, list[Any]] = {
        "hardware_id": hardware_ids,
        "node_id": node_ids,
        "backend": selection.backend,
        "workload": [workload] * bool(workload),
        "name": [selection.name] * bool(selection.name),
    }
    given = {column: values for column, values in given.items() if values}
    conditions = [getattr(Series, column).in_(values) for column, values in given.items()]

    runs = _runs(session, selection)
    sources: list[str] = []
    if runs:
        lacking = missing.of_runs(session, runs)
        found = queries.of_runs(session, runs, *conditions)
    elif by == "run":
        lacking, found = [], []
    else:
        lacking = missing.recent_failures(session)
        sources = _own_first(
            session.scalars(sa.select(Series.source).where(*conditions).distinct())
        )
        # Other tools' results are left unread, except for the ranking of memory bandwidth.
        is_shown = Series.source == (selection.source or next(iter(sources), ""))
        is_needed = is_shown | (Series.workload == STREAM.name)
        found = queries.latest(session, is_needed, *conditions)
    found += [r for r in lacking if all(getattr(r, name) in given[name] for name in given)]
    if runs:
        found = aligned(found, inventory)
    else:
        found = current(found, inventory, in_each_class=by != "node")
        found = found if node_ids else in_service(found, inventory)
    sources = sources or _own_first({each.source for each in found})
    if selection.params:
        found = list(filter(_has_params(selection.params), found))
    if shapes:
        found = [each for each in found if shape_of(each) in shapes]
    seen = set(map(shape_of, found)) if shapes else set()
    unmeasured = [shape for shape in shapes if shape not in seen]
    return Selected(found, sources, runs, hardware_ids, node_ids, unmeasured)


def _own_first(sources: Iterable[str]) -> list[str]:
    return sorted(sources, key=lambda name: (name != OWN_SOURCE, name))


def _runs(session: Session, selection: Selection) -> dict[int, Run]:
    ids = list(selection.run)
    if not ids:
        return {}
    if selection.dimension == "run" and len(ids) == 1:
        if selection.baseline.isdecimal() and selection.baseline != str(ids[0]):
            ids.insert(0, int(selection.baseline[:18]))
        elif earlier := comparable_run(session, ids[0]):
            ids.insert(0, earlier)
    found = {run.id: run for run in session.scalars(sa.select(Run).where(Run.id.in_(ids)))}
    if unknown := [each for each in ids if each not in found]:
        raise NotFound(f"There is no run {unknown[0]}.")
    return {each: found[each] for each in ids}


def _has_params(text: str) -> Callable[[ResultRow], bool]:
    wanted = parse_pairs(text.split(), "params")

    allowed = {name: {values, *split_values(values)} for name, values in wanted.items()}

    def has_them(row: ResultRow) -> bool:
        # Not as its own job asked: the case may have been asked for in other words elsewhere.
        asked = problem_of(row) | ({"threads": row.threads} if row.threads else {})
        wordings = row.asked | asked, row.params
        return all(
            any(name in params and as_text(params[name]) in values for params in wordings)
            for name, values in allowed.items()
        )

    return has_them
