"""Compares hardware classes, nodes, backends or runs against a baseline."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sqlalchemy.orm import Session

from benchyard.compare.matching import Match
from benchyard.compare.memory import memory_rankings
from benchyard.compare.schemas import Cell, Comparison, Gap, Row
from benchyard.compare.selection import Selection, select
from benchyard.compare.sides import Sides
from benchyard.core.cases import digest
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import CaseTitles, describe_configuration, format_shape
from benchyard.results.comparing.rows import MissingReason, problem_of
from benchyard.results.comparing.schemas import Speedup

_MOST_GAPS = 50


class Compared:
    """Every case is matched and sorted at once; rows are worked out as they are asked for."""

    def __init__(self, session: Session, inventory: Inventory, selection: Selection) -> None:
        self._session, self._fleet, self._selection = session, inventory, selection
        self._selected = select(session, inventory, selection)
        found, by = self._selected.rows, selection.dimension
        # Tools differ in method, so the rows hold one at a time. A run is what it is.
        self._source = (
            None if by == "run" else selection.source or next(iter(self._selected.sources), None)
        )
        found = [each for each in found if each.source == self._source] if self._source else found
        self.sides = Sides(found, selection, self._selected, inventory)
        self._titles = CaseTitles(each for own in self.sides.rows.values() for each in own)
        titled = [(self._title(each), each) for each in self.sides.matches]
        self._matches = sorted(titled, key=self._order)

    def _title(self, match: Match) -> str:
        example, fields = match.example, match.split_by
        parts = [self._titles.of(example)]
        parts += [example.backend] * ("backend" in fields)
        parts += [f"threads={example.threads}"] * ("threads" in fields)
        if "node_id" in fields or "device" in fields:
            parts.append(self._fleet.device_name(example.node_id, example.device) or "no node")
        elif "hardware_id" in fields:
            parts.append(self._fleet.titles.get(example.hardware_id, "no node"))
        return " · ".join(parts)

    def _order(self, titled: tuple[str, Match]) -> tuple[Any, ...]:
        title, match = titled
        sort = self._selection.sort or ("worst" if self._selection.dimension == "run" else "case")
        if sort == "case":
            return len(match.figures) < len(self.sides.rows), _in_natural_order(title)
        gaps = match.gaps(self.sides.baseline or "")
        gap = min(gaps if sort == "worst" else (-each for each in gaps), default=math.inf)
        return gap, title

    def comparison(self, offset: int, limit: int) -> Comparison:
        matches, count = [each for _, each in self._matches], len(self.sides.rows)
        # A side with no figure at all does not count.
        having = len({side for each in matches for side in each.figures})
        shared = [
            each for each in matches if len(each.figures) == (having if having > 1 else count)
        ]
        lacking = [pair for pair in self._matches if len(pair[1].figures) < count]
        # A failure is news; that a case was never run is less so.
        lacking.sort(
            key=lambda pair: not set(pair[1].missing_reasons.values()) - {"in-cache", "multi-rank"}
        )
        selection, found = self._selection, self._selected.rows
        is_of_hardware = selection.dimension == "hardware"
        return Comparison(
            by=selection.dimension,
            baseline=self.sides.baseline,
            sides=self.sides.views(self._session),
            without_results=self.sides.without_results,
            source=self._source,
            sources=self._selected.sources,
            total=len(matches),
            shared=len(shared),
            missing=[Gap(case=title, absent=self._absent(m)) for title, m in lacking[:_MOST_GAPS]],
            unmeasured_shapes=list(map(format_shape, self._selected.unmeasured_shapes)),
            memory=memory_rankings(found, selection.kernel, self._fleet) if is_of_hardware else [],
            items=[self._row(*pair) for pair in self._matches[offset : offset + limit]],
            next=str(offset + limit) if offset + limit < len(matches) else None,
        )

    def rows(self) -> Iterator[Row]:
        return (self._row(*pair) for pair in self._matches)

    def _absent(self, match: Match) -> dict[str, MissingReason]:
        lacking = (side for side in self.sides.rows if side not in match.figures)
        return {side: match.missing_reasons.get(side, "missing") for side in lacking}

    def _row(self, title: str, match: Match) -> Row:
        example, baseline, cells = match.example, self.sides.baseline or "", {}
        for side, figure in match.figures.items():
            (value, low, high), row = figure.value_and_interval(), figure.representative
            speedup = match.speedup(side, baseline) if side != baseline else None
            cells[side] = Cell(
                value=value,
                statistic=row.statistic,
                low=low,
                high=high,
                speedup=Speedup.of(speedup) if speedup else None,
                how=describe_configuration(row),
                results=len(figure.rows),
                flags=row.flags,
                series_id=row.series_id,
                job_id=row.job_id,
            )
        return Row(
            key=digest(title)[:12],
            case=title,
            workload=example.workload,
            name=example.name,
            params=problem_of(example),
            metric=example.metric,
            cells=cells,
            absent=self._absent(match),
        )


@lru_cache(maxsize=4096)
def _in_natural_order(title: str) -> list[Any]:
    """batch=2 comes before batch=16."""
    parts = re.split(r"([0-9]{1,18})", title)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
