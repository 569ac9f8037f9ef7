"""The sides of a comparison: their order, labels, baseline and overall speed."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from operator import attrgetter

from sqlalchemy.orm import Session

from benchyard.compare.matching import RowsBySide, match_cases
from benchyard.compare.overall import OverallSpeeds
from benchyard.compare.schemas import Dimension, Side
from benchyard.compare.selection import Selection
from benchyard.core.errors import BadInput, quote
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.results.comparing.environments import changes, load_environments
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import tool_label
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.schemas import MAX_SIDES, Speedup

_GROUP_BY: dict[Dimension, Callable[[ResultRow], Hashable]] = {
    "hardware": attrgetter("hardware_id", "is_imported"),
    "node": lambda row: device_key(row.node_id, row.device),
    "backend": attrgetter("backend"),
    "runtime": attrgetter("runtime"),
    "run": attrgetter("run_id"),
}


class Sides:
    def __init__(
        self,
        rows: Sequence[ResultRow],
        selection: Selection,
        named: dict[str, str],
        inventory: Inventory,
    ) -> None:
        self._by, self._named, self._inventory = selection.dimension, named, inventory
        groups, self.labels = {}, {}
        for group in filter(self._is_shown, grouped(rows, _GROUP_BY[self._by])):
            key, label = self._key_and_label(group[0])
            groups[key], self.labels[key] = group, label
        if len(groups) > MAX_SIDES:
            count = f"{len(groups)} sides, and at most {MAX_SIDES} can be compared"
            raise BadInput.at(self._by, f"this makes {count}; choose fewer, or filter by hardware")
        positions = {key: index for index, key in enumerate(named)}
        order = sorted(
            groups,
            key=lambda key: (positions.get(self._named_as(key), 0), self.labels[key].casefold()),
        )
        self.rows: RowsBySide = {key: groups[key] for key in order}
        present = set(map(self._named_as, groups))
        self.without_results = [label for key, label in named.items() if key not in present]
        self.cases = match_cases(self.rows, self._by)
        # One NUMA node may be half of one machine and all of another, so it ranks no machines.
        ranks_machines = self._by in ("hardware", "node")
        whole = [case for case in self.cases if not (ranks_machines and case.example.is_confined)]
        self.confined_cases = len(self.cases) - len(whole)
        self.speeds = OverallSpeeds(self.cases, whole, order)
        self.baseline = self._choose_baseline(selection.baseline) if groups else None

    def _named_as(self, key: str) -> str:
        """Naming a node selects each of its devices, and a class its imported results too."""
        return key.partition(":")[0] if self._by in ("node", "hardware") else key

    def _is_shown(self, rows: Sequence[ResultRow]) -> bool:
        if self._by == "node":
            node = self._inventory.nodes.get(rows[0].node_id or "")
            if not node or (node.duty == "retired" and not self._named):
                return False
        return bool(self._named) or any(not row.missing_reason for row in rows)

    def _key_and_label(self, row: ResultRow) -> tuple[str, str]:
        match self._by:
            case "hardware":
                key, title = str(row.hardware_id), self._inventory.class_titles[row.hardware_id]
                imported = f"{key}:imported", f"{title} ({tool_label(row)})"
                return imported if row.is_imported else (key, title)
            case "node":
                return device_key(row.node_id, row.device), self._inventory.location_of(row)
            case "backend":
                return row.backend, row.backend or "not stated"
            case "runtime":
                return row.runtime, row.runtime
        return str(row.run_id), self._named[str(row.run_id)]

    def _choose_baseline(self, name: str) -> str:
        speeds, keys = self.speeds, list(self.rows)
        if name:
            for key, label in self.labels.items():
                if name.casefold() in (key.casefold(), label.casefold()):
                    return key
            known = ", ".join(f"{key} ({self.labels[key]})" for key in keys[:10])
            raise BadInput.at("baseline", f"must be one of the sides, {known}; got {quote(name)}")
        # Every mean is taken over the baseline's cases, so the default must not lack most of them.
        if self._named:
            return next(key for key in keys if self._by == "run" or not speeds.lacks_most(key))
        if self._by == "runtime" and DEFAULT_RUNTIME in keys:
            return DEFAULT_RUNTIME
        return max(keys, key=lambda key: (speeds.comparable_counts[key], len(self.rows[key])))

    def _compared(self, *keys: str) -> list[list[ResultRow]]:
        """Each side's results. Of runtimes, only those of the cases and nodes that they share."""
        if self._by != "runtime":
            return [self.rows[key] for key in keys]
        shared = [case.pools for case in self.cases if case.pools.keys() >= set(keys)]
        return [[row for pools in shared for row in pools[key].rows] for key in keys]

    def summaries(self, session: Session) -> list[Side]:
        baseline, classes = self.baseline or "", self._inventory.classes
        has_changes = self._by in ("run", "runtime")
        environments = load_environments(session, chain(*self.rows.values())) if has_changes else {}
        sides = []
        for key, rows in self.rows.items():
            mean = self.speeds.mean_speedup(key, baseline)
            class_ids = {row.hardware_id for row in rows} & classes.keys()
            hardware = classes[class_ids.pop()] if len(class_ids) == 1 else None
            changed = changes(environments, *self._compared(key, baseline)) if has_changes else []
            side = Side(
                key=key,
                label=self.labels[key],
                hardware_id=hardware.id if hardware else None,
                node_ids=sorted({row.node_id for row in rows if row.node_id}),
                cases=self.speeds.case_counts[key],
                shared_cases=mean.cases,
                lacks_most_cases=self.speeds.lacks_most(key),
                flags=["contended"] * mean.is_contended,
                speedup=Speedup.of(mean.estimate) if mean.estimate else None,
                price=hardware.price if hardware and self._by in ("hardware", "node") else None,
                speed_for_price=None,
                environment=changed,
            )
            sides.append(side)
        baseline_first = sorted(sides, key=lambda side: side.key != baseline)
        values = self.speeds.speed_for_price({s.key: s.price for s in baseline_first if s.price})
        for side in sides:
            side.speed_for_price = values.get(side.key)
        return sides
