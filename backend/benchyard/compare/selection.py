"""The query parameters of a comparison, and the results that they select."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.compare.schemas import Dimension
from benchyard.core.bodies import RowId
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.catalogue.stream import STREAM, KernelName
from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.results import OWN_SOURCE
from benchyard.core.suites import NETWORK_SHAPES
from benchyard.core.text import parse_pairs, split_values
from benchyard.core.workload import as_text
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing import missing, queries, stale
from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.ancestry import base_of, position_of
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import Shape, shape_of
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.rows import ResultRow, keep_by_params
from benchyard.results.comparing.runs import previous_run
from benchyard.results.comparing.schemas import MAX_SIDES, NO_BLANKS_OR_REPEATS, Branch, Names, Text
from benchyard.results.filter import only

_SHAPE = re.compile(r"(\d{1,10})[x×](\d{1,10})[x×](\d{1,10})")


class Selection(BaseModel):
    """`by` says which of the next five fields lists the sides. The other four are filters."""

    by: Dimension | None = Field(None, description="Defaults to the one that has several values.")
    hardware: Names = Field([], description="Ids or names of hardware classes.")
    node: Names = Field([], description="Ids or host names.")
    backend: Names = []
    runtime: Names = []
    run: Annotated[list[RowId], NO_BLANKS_OR_REPEATS] = Field(
        [], max_length=MAX_SIDES, description="A single run is compared with the previous run."
    )
    branch: Branch = ""
    baseline: Text = Field(
        "", description="A side's key or label. Defaults to the first, or the one with most cases."
    )
    workload: Text = ""
    name: Text = Field("", description="A result's name, such as triad.")
    params: Text = Field("", description="Requested or resolved values: `threads=all batch=1,196`.")
    shapes: Text = Field("", description="Fully-connected layers, such as `196x512x512 1x16x8`.")
    network: Text = Field("", description=f"Adds the shapes of: {'; '.join(NETWORK_SHAPES)}.")
    source: Text = Field("", description="The tool whose results fill the rows.")
    kernel: KernelName = Field("triad", description="The kernel that ranks memory bandwidth.")
    sort: Literal["case", "worst", "best"] | None = Field(
        None, description="Defaults to `worst` for runs, and to `case` for other sides."
    )

    @property
    def dimension(self) -> Dimension:
        names: list[Dimension] = ["run", "hardware", "node", "backend", "runtime"]
        repeated = [name for name in names if len(getattr(self, name)) > 1]
        return self.by or (repeated[0] if repeated else "run" if self.run else "hardware")

    @property
    def order(self) -> str:
        return self.sort or ("worst" if self.dimension == "run" else "case")

    def parse_shapes(self) -> list[Shape]:
        if self.network and self.network not in NETWORK_SHAPES:
            raise BadInput.at("network", f"must be one of: {'; '.join(NETWORK_SHAPES)}")
        shapes: list[Shape] = list(NETWORK_SHAPES.get(self.network, []))
        for word in re.sub(r"\s*([x×])\s*", r"\1", self.shapes).replace(",", " ").split():
            if not (match := _SHAPE.fullmatch(word)):
                form = "batch x inputs x outputs, such as 196x512x512"
                raise BadInput.at("shapes", f"each must be {form}; got {quote(word)}")
            shapes.append(tuple(map(int, match.groups())))
        return list(dict.fromkeys(shapes))


class Selected(NamedTuple):
    rows: list[ResultRow]
    sources: list[str]
    # The labels of the sides that the user named, by key and in the user's order.
    named_sides: dict[str, str]
    unmeasured_shapes: list[Shape]


def select(session: Session, inventory: Inventory, selection: Selection) -> Selected:
    hardware_ids = [inventory.find_class_id(name) for name in selection.hardware]
    node_ids = [inventory.find_node(name).id for name in selection.node]
    shapes, by = selection.parse_shapes(), selection.dimension
    workload = selection.workload or (FULLY_CONNECTED.name if shapes else "")
    wanted = replace(
        current_series(session, selection.branch),
        hardware_ids=hardware_ids or None,
        node_ids=node_ids or None,
        backends=selection.backend or None,
        runtimes=selection.runtime or None,
        workloads=only(workload),
        names=only(selection.name),
    )
    runs = _run_names(session, selection)
    if runs or by == "run":
        lacking = list(filter(wanted.allows, missing.of_runs(session, runs)))
        rows = queries.result_rows(session, replace(wanted, run_ids=list(runs), is_archived=None))
        rows = aligned([*rows, *lacking], inventory)
        sources = _own_first(row.source for row in rows)
    else:
        lacking = missing.recent_failures(session, wanted)
        sources = _own_first(name for (name,) in queries.distinct_values(session, wanted, "source"))
        shown = selection.source or next(iter(sources), "")
        rows = latest_rows(session, replace(wanted, sources=[shown]))
        # Of other tools' results, only the ranking of memory bandwidth needs any.
        if (others := set(sources) - {shown}) and workload in ("", STREAM.name):
            rows += latest_rows(session, replace(wanted, sources=others, workloads=[STREAM.name]))
        rows = stale.drop_superseded([*rows, *lacking], inventory, per_class=by != "node")
        rows = rows if node_ids else stale.drop_retired(rows, inventory)
        sources = sources or _own_first(row.source for row in rows)
    if selection.params:
        rows = list(filter(_has_params(selection.params), rows))
    if shapes:
        rows = keep_by_params(rows, lambda row: shape_of(row) in shapes)
    named_sides = {
        "hardware": {str(each): inventory.class_titles[each] for each in hardware_ids},
        "node": {each: inventory.device_name(each) for each in node_ids},
        "backend": {each: each for each in selection.backend},
        "runtime": {each: each for each in selection.runtime},
        "run": {str(run_id): f"Run {run_id}: {name}" for run_id, name in runs.items()},
    }
    measured = set(map(shape_of, {r.params_json: r for r in rows}.values())) if shapes else set()
    unmeasured = [shape for shape in shapes if shape not in measured]
    return Selected(rows, sources, named_sides[by], unmeasured)


def _own_first(sources: Iterable[str]) -> list[str]:
    return sorted(set(sources), key=lambda name: (name != OWN_SOURCE, name))


def _run_names(session: Session, selection: Selection) -> dict[int, str]:
    """Look up the selected runs. A single run is joined by the baseline, or the previous run."""
    if not (ids := list(selection.run)):
        return {}
    if selection.dimension == "run" and len(ids) == 1:
        if selection.baseline.isdecimal() and selection.baseline != str(ids[0]):
            ids.insert(0, int(selection.baseline[:18]))
        elif previous := _previous_run(session, fetch(session, Run, ids[0])):
            ids.insert(0, previous)
    query = sa.select(Run.id, Run.name).where(in_project(session, Run), Run.id.in_(ids))
    names = dict(session.execute(query).all())
    if unknown := [run_id for run_id in ids if run_id not in names]:
        raise NotFound(f"There is no run {unknown[0]}.")
    return {run_id: names[run_id] for run_id in ids}


def _previous_run(session: Session, run: Run) -> int | None:
    return previous_run(session, run, base_of(session, run, position_of(session, run)))


def _has_params(text: str) -> Callable[[ResultRow], bool]:
    wanted = parse_pairs(text.split(), "params")
    allowed = {name: {values, *split_values(values)} for name, values in wanted.items()}

    def has_them(row: ResultRow) -> bool:
        # Aligning may have given the row another spelling than its own job's.
        respelled = row.problem_params | ({"threads": row.threads} if row.threads else {})
        spellings = row.requested_params | respelled, row.params
        return all(
            any(name in params and as_text(params[name]) in values for params in spellings)
            for name, values in allowed.items()
        )

    return has_them
