"""The sides of a comparison: their order, names and overall figures."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from benchyard.compare.matching import SIDE_OF, match
from benchyard.compare.overall import Overall
from benchyard.compare.schemas import Side
from benchyard.compare.selection import Selected, Selection
from benchyard.core.errors import BadInput, quote
from benchyard.results.comparing.environments import changes, load_environments
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import tool_label
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.schemas import MOST_SIDES, Speedup


class Sides:
    def __init__(
        self,
        found: Sequence[ResultRow],
        selection: Selection,
        selected: Selected,
        inventory: Inventory,
    ) -> None:
        self._by, self._fleet, self._runs = selection.dimension, inventory, selected.runs
        asked = self._asked(selection, selected)
        side_of = SIDE_OF[self._by]
        groups = {side_of(own[0]): own for own in grouped(found, side_of)}
        groups = {key: own for key, own in groups.items() if self._is_a_side(own, bool(asked))}
        if len(groups) > MOST_SIDES:
            count = f"{len(groups)} sides, and at most {MOST_SIDES} can be compared"
            raise BadInput.at(self._by, f"this makes {count}; name some, or one hardware class")
        self.labels = {key: self._label(own[0]) for key, own in groups.items()}
        places = {key: index for index, key in enumerate(asked)}
        order = sorted(
            groups,
            key=lambda key: (places.get(self._chosen_as(key), 0), self.labels[key].casefold()),
        )
        self.rows = {key: groups[key] for key in order}
        present = set(map(self._chosen_as, groups))
        self.without_results = [label for key, label in asked.items() if key not in present]
        self.matches = match((each for own in self.rows.values() for each in own), self._by)
        self._overall = Overall(self.matches, order)
        self.baseline = self._baseline(selection.baseline, bool(asked))

    def _asked(self, selection: Selection, selected: Selected) -> dict[str, str]:
        match self._by:
            case "hardware":
                return {str(each): self._fleet.titles[each] for each in selected.hardware_ids}
            case "node":
                return {each: self._fleet.device_name(each) for each in selected.node_ids}
            case "backend":
                return {each: each for each in selection.backend}
        return {str(run.id): f"Run {run.id}: {run.name}" for run in selected.runs.values()}

    def _chosen_as(self, key: str) -> str:
        """Choosing a node chooses each of its devices, and a class its imported results too."""
        return key.partition(":")[0] if self._by in ("node", "hardware") else key

    def _is_a_side(self, own: Sequence[ResultRow], is_asked: bool) -> bool:
        if self._by == "node" and not (node := self._fleet.nodes.get(own[0].node_id or "")):
            return False
        if is_asked:
            return True
        is_retired = self._by == "node" and node is not None and node.duty == "retired"
        return not is_retired and any(not each.missing_reason for each in own)

    def _label(self, row: ResultRow) -> str:
        match self._by:
            case "hardware":
                title = self._fleet.titles[row.hardware_id]
                return f"{title} ({tool_label(row)})" if row.is_imported else title
            case "node":
                return self._fleet.device_name(row.node_id, row.device)
            case "backend":
                return row.backend or "not stated"
        return f"Run {row.run_id}: {self._runs[row.run_id or 0].name}"

    def _baseline(self, name: str, is_ordered: bool) -> str | None:
        if not self.rows:
            return None
        if not name:
            return self._default_baseline(is_ordered)
        for key, label in self.labels.items():
            if name.casefold() in (key.casefold(), label.casefold()):
                return key
        known = ", ".join(f"{key} ({self.labels[key]})" for key in list(self.rows)[:10])
        raise BadInput.at("baseline", f"must be one of the sides, {known}; got {quote(name)}")

    def _default_baseline(self, is_ordered: bool) -> str:
        """Every mean rests on the baseline's cases, so it must not lack most of them."""
        overall, keys = self._overall, list(self.rows)
        if not is_ordered:
            return max(keys, key=lambda key: (overall.comparable[key], len(self.rows[key])))
        return next(key for key in keys if self._by == "run" or not overall.lacks_most(key))

    def views(self, session: Session) -> list[Side]:
        baseline = self.baseline or ""
        environments: Mapping[int | None, Mapping[str, str | None]] = {}
        if self._by == "run":
            environments = load_environments(session, (r for o in self.rows.values() for r in o))
        sides = []
        for key, own in self.rows.items():
            mean = self._overall.mean(key, baseline)
            speedup = Speedup.of(mean.estimate) if mean.estimate else None
            classes = {each.hardware_id for each in own} & self._fleet.classes.keys()
            hardware = self._fleet.classes[classes.pop()] if len(classes) == 1 else None
            is_priced = hardware and self._by in ("hardware", "node")
            sides.append(
                Side(
                    key=key,
                    label=self.labels[key],
                    hardware_id=hardware.id if hardware else None,
                    node_ids=sorted({each.node_id for each in own if each.node_id}),
                    cases=self._overall.cases[key],
                    shared_cases=mean.cases,
                    lacks_most_cases=self._overall.lacks_most(key),
                    flags=["contended"] * mean.is_contended,
                    speedup=speedup,
                    price=hardware.price if hardware and is_priced else None,
                    speed_for_price=None,
                    environment=changes(environments, own, self.rows[baseline])
                    if self._by == "run"
                    else [],
                )
            )
        baseline_first = sorted(sides, key=lambda side: side.key != baseline)
        prices = {side.key: side.price for side in baseline_first if side.price}
        for_the_money = self._overall.speed_for_price(prices)
        for side in sides:
            side.speed_for_price = for_the_money.get(side.key)
        return sides
