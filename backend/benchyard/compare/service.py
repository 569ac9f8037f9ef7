"""Builds a comparison: selects the results, matches them into cases, sorts those and pages them."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from sqlalchemy.orm import Session

from benchyard.compare.finding import Finding
from benchyard.compare.matching import MatchedCase
from benchyard.compare.memory import memory_rankings
from benchyard.compare.recent_noise import add_recent_noise
from benchyard.compare.schemas import Cell, ComparedCase, Comparison, IncompleteCase
from benchyard.compare.selection import Selection, select
from benchyard.compare.sides import Sides
from benchyard.core.cases import digest
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import (
    CaseTitles,
    describe_configuration,
    format_shape,
    natural_sort_key,
)
from benchyard.results.comparing.rows import MissingReason
from benchyard.results.comparing.schemas import Speedup

_MAX_INCOMPLETE_CASES = 50


class ComparisonTable:
    """All cases are matched at once. Their titles and cells are computed only when requested."""

    def __init__(self, session: Session, inventory: Inventory, selection: Selection) -> None:
        self._session, self._inventory, self._selection = session, inventory, selection
        self._selected = selected = select(session, inventory, selection)
        # Tools differ in method, so the table holds one tool at a time. Runs are shown whole.
        source = selection.source or next(iter(selected.sources), None)
        self._source = source = None if selection.dimension == "run" else source
        rows = [row for row in selected.rows if row.source == source] if source else selected.rows
        self.sides = Sides(rows, selection, selected.named_sides, inventory)
        add_recent_noise(session, (p for case in self.sides.cases for p in case.pools.values()))
        self._titles = CaseTitles(chain(*self.sides.rows.values()))
        self._order = selection.order

    def _title(self, case: MatchedCase) -> str:
        example, fields = case.example, case.split_by
        parts = [self._titles.of(example)]
        parts += [example.backend] * ("backend" in fields)
        is_shared = "runtime" in fields or self._selection.dimension not in ("run", "runtime")
        parts += [f"in {example.runtime}"] * (is_shared and example.runtime != DEFAULT_RUNTIME)
        parts += [f"threads={example.threads}"] * ("threads" in fields)
        if "node_id" in fields or "device" in fields:
            parts.append(self._inventory.device_name(example.node_id, example.device) or "no node")
        elif "hardware_id" in fields:
            parts.append(self._inventory.class_titles.get(example.hardware_id, "no node"))
        return " · ".join(parts)

    def _rank(self, case: MatchedCase) -> float:
        if self._order == "case":
            return len(case.pools) < len(self.sides.rows)
        changes = case.log_speedups(self.sides.baseline or "")
        changes = changes if self._order == "worst" else [-change for change in changes]
        return min(changes, default=math.inf)

    def _in_order(self, cases: Iterable[MatchedCase]) -> Iterator[MatchedCase]:
        """Titles break ties. They are made lazily, since a page shows few of many cases."""
        title_key = natural_sort_key if self._order == "case" else lambda title: [title]
        for _, tied in groupby(sorted(cases, key=self._rank), self._rank):
            yield from sorted(tied, key=lambda case: title_key(self._title(case)))

    def page(self, offset: int, limit: int) -> Comparison:
        selection, side_count, end = self._selection, len(self.sides.rows), offset + limit
        # A side that has no value at all does not keep a case from counting as shared.
        measured = len(self.sides.speeds.case_counts)
        needed = measured if measured > 1 else side_count
        cases = self.sides.cases
        incomplete = [*self._in_order(case for case in cases if len(case.pools) < side_count)]
        # Failures come first, since they matter more than a case that was never run.
        harmless = {"in-cache", "multi-rank", "partial"}
        incomplete.sort(key=lambda case: harmless.issuperset(case.missing_reasons.values()))
        memory_rows = self._selected.rows if selection.dimension == "hardware" else []
        summaries = self.sides.summaries(self._session)
        memory = memory_rankings(memory_rows, selection.kernel, self._inventory)
        finding = Finding(self.sides, selection.dimension, self._title)
        return Comparison(
            sentence=finding.describe(summaries, memory),
            by=selection.dimension,
            baseline=self.sides.baseline,
            sides=summaries,
            mean_of=self.sides.speeds.quantity,
            without_results=self.sides.without_results,
            source=self._source,
            sources=self._selected.sources,
            total=len(cases),
            shared=sum(len(case.pools) == needed for case in cases),
            confined=self.sides.confined_cases,
            missing=[
                IncompleteCase(case=self._title(case), absent=self._absent(case))
                for case in incomplete[:_MAX_INCOMPLETE_CASES]
            ],
            unmeasured_shapes=list(map(format_shape, self._selected.unmeasured_shapes)),
            memory=memory,
            items=[self._compare(case) for case in islice(self._in_order(cases), offset, end)],
            next=str(end) if end < len(cases) else None,
        )

    def all_cases(self) -> Iterator[ComparedCase]:
        return map(self._compare, self._in_order(self.sides.cases))

    def find_case(self, key: str) -> ComparedCase | None:
        """The case with this key, on whichever page it is."""
        found = (case for case in self.sides.cases if _key_of(self._title(case)) == key)
        return next(map(self._compare, found), None)

    def _absent(self, case: MatchedCase) -> dict[str, MissingReason]:
        lacking = (side for side in self.sides.rows if side not in case.pools)
        return {side: case.missing_reasons.get(side, "missing") for side in lacking}

    def _compare(self, case: MatchedCase) -> ComparedCase:
        baseline, cells = case.pools.get(self.sides.baseline or ""), {}
        for side, pool in case.pools.items():
            (value, low, high), row = pool.value_and_interval(), pool.median_row
            change = baseline and pool is not baseline and pool.speedup_over(baseline)
            cells[side] = Cell(
                value=value,
                statistic=row.statistic,
                low=low,
                high=high,
                speedup=Speedup.of(change) if change else None,
                how=describe_configuration(row),
                results=len(pool.rows),
                flags=row.flags,
                series_id=row.series_id,
                job_id=row.job_id,
            )
        title = self._title(case)
        return ComparedCase(
            key=_key_of(title),
            case=title,
            workload=case.example.workload,
            name=case.example.name,
            params=case.example.problem_params,
            metric=case.example.metric,
            cells=cells,
            absent=self._absent(case),
        )


def _key_of(title: str) -> str:
    return digest(title)[:12]
