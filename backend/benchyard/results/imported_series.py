"""Finds the series of records from elsewhere, and what they may be compared with."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, quote
from benchyard.core.results import Params, Result, asked_case
from benchyard.db import bulk
from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.results import Series
from benchyard.fleet.classes import class_named, class_of_model
from benchyard.results.job_results import problem_key

_KINDS = {"seconds": "times", "bytes": "rates in bytes", "flops": "rates in operations"}
_NAMED = sa.select(HardwareClass.id).where(HardwareClass.title_key == sa.bindparam("title"))
_KNOWN = bulk.ForEach(
    Series.key,
    lambda among: sa.select(Series.key, Series.id, Series.metric).where(
        among, Series.node_id.is_(None)
    ),
)
_CARGO_TARGETS = bulk.ForEach(
    Series.key,
    lambda among: sa.select(Series.key, Series.params["in"].as_string()).where(
        among, Series.node_id.is_(None)
    ),
)
_SET_PARAMS = bulk.ForEach(
    Series.id,
    lambda among: sa.update(Series).where(among).values(params=sa.bindparam("new", type_=sa.JSON)),
)
_LONGEST_PLAIN_NAME = 100


class _Family(NamedTuple):
    """What the series of records that differ only in name have in common."""

    hardware_id: int
    params: str
    series_prefix: str
    problem_prefix: str

    def series_key(self, name: str) -> str:
        # Names in the plain keep a file's keys close together in the index.
        if len(name) <= _LONGEST_PLAIN_NAME:
            return f"{self.series_prefix} {name}"
        return _hash(self.series_prefix + name)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class SeriesResolver:
    """Sets `problem_key` on each record, and `series_id` where its series exists."""

    def __init__(
        self, session: Session, records: Sequence[Result], detected: Collection[str | None] = ()
    ) -> None:
        """`detected` are the names of hardware that a tool printed, and no user chose."""
        self._session, self._detected = session, detected
        self._hardware: dict[str | None, int] = {}
        self._families: dict[tuple[object, ...], _Family] = {}
        self._stream_keys: dict[tuple[object, ...], str] = {}
        self._templates: dict[str, tuple[Result, _Family]] = {}
        bulk.plan_for_rows(session, len(records))
        self._records = records
        self._taken_over: list[Result] = []  # Their series are yet to record their cargo targets.
        in_plain_series = self._in_plain_series(records)
        self._keys = [self._place(record, id(record) in in_plain_series) for record in records]
        known = {key: (id_, metric) for key, id_, metric in _KNOWN.run(session, self._templates)}
        self.known_ids = [series_id for series_id, _ in known.values()]
        for index, (record, key) in enumerate(zip(records, self._keys, strict=True)):
            record.series_id, metric = known.get(key) or (None, self._templates[key][0].metric)
            if metric != record.metric:
                mix = f"{quote(record.name)} has {_KINDS[metric]}, not {_KINDS[record.metric]}"
                raise BadInput.at(f"results.{index}.unit", f"mixed units: {mix}; use another name")

    def _place(self, record: Result, in_plain_series: bool) -> str:
        """The key of its series."""
        family = self._family(record, {} if in_plain_series else record.params)
        if record.workload == "stream":
            record.problem_key = record.problem_key or self._stream_key(record)
        elif not record.problem_key:
            record.problem_key = _hash(f"{family.problem_prefix}{record.metric} {record.name}")
        key = family.series_key(record.name)
        if key not in self._templates or in_plain_series:
            own = self._family(record, record.params) if in_plain_series else family
            self._templates[key] = record, own
        return key

    def _family(self, record: Result, params: Params) -> _Family:
        side = (record.backend, record.device, record.node_id)
        kin = (record.source, record.workload, repr(params), record.hardware, side)
        family = self._families.get(kin)
        if family is None:
            hardware_id = self._hardware_id(record.hardware)
            problem = digest([record.source, record.workload, params])
            prefix = _hash(ascii((problem, hardware_id, side)))[:32]
            family = _Family(hardware_id, bulk.json_text(params), prefix, problem)
            self._families[kin] = family
        return family

    def _in_plain_series(self, records: Sequence[Result]) -> set[int]:
        """The `id()` of each record of a cargo target whose series has a key without the target.

        Only some of Criterion's outputs name the target, and all of them should make one history.
        So the first target that uses a name takes the series that the other outputs go to, and
        that series' parameters record which target it was. Other targets get their own series.
        """
        rivals: dict[str, dict[str | None, list[Result]]] = defaultdict(dict)
        for record in records:
            if record.source == "criterion" and record.params.keys() == {"in"}:
                plain_key = self._family(record, {}).series_key(record.name)
                rivals[plain_key].setdefault(str(record.params["in"]), []).append(record)
        if not rivals:
            return set()
        own_keys = {
            (plain_key, target): self._family(first, first.params).series_key(first.name)
            for plain_key, by_target in rivals.items()
            for target, (first, *_) in by_target.items()
        }
        holders = dict(_CARGO_TARGETS.run(self._session, [*rivals, *own_keys.values()]).all())
        found: set[int] = set()
        for plain_key, by_target in rivals.items():
            holder = holders.get(plain_key)
            # A series from before targets were read has the results of all that use its name.
            is_mixed = plain_key in holders and len(by_target) > 1
            if holder is None and not is_mixed:
                holder = next((t for t in by_target if own_keys[plain_key, t] not in holders), None)
                if holder is not None and plain_key in holders:
                    self._taken_over.append(by_target[holder][0])
            found.update(map(id, by_target.get(holder, ())))
        return found

    def _hardware_id(self, name: str | None) -> int:
        assert name, "records without hardware are refused before they are placed"
        if name not in self._hardware:
            found = self._session.connection().scalar(_NAMED, {"title": name.casefold()})
            find = class_of_model if name in self._detected else class_named
            self._hardware[name] = found or find(self._session, name).id
        return self._hardware[name]

    def _stream_key(self, record: Result) -> str:
        """Any size beyond the cache poses the problem that `elements=auto` poses."""
        params = record.params
        is_small = "in-cache" in record.flags
        is_apart = "rate" in params or (is_small and "elements" not in params)
        asked = (record.name, params.get("dtype"), is_small and params.get("elements"), is_apart)
        if asked not in self._stream_keys:
            case = asked_case(record, "threads", *(() if is_small else ("elements",)))
            key = problem_key(case, record.name)
            self._stream_keys[asked] = _hash(f"{key} apart") if is_apart else key
        return self._stream_keys[asked]

    def _record_cargo_targets(self) -> None:
        by_target = defaultdict(list)
        for record in self._taken_over:
            by_target[record.params["in"]].append(record.series_id)
        for target, series_ids in by_target.items():
            _SET_PARAMS.run(self._session, series_ids, new={"in": target})

    def create_series(self, wanted: Sequence[Result]) -> None:
        """Make the series that these of the records lack."""
        self._record_cargo_targets()
        lacking = {id(record) for record in wanted if record.series_id is None}
        if not lacking:
            return
        pairs = zip(self._records, self._keys, strict=True)
        placed = [(record, key) for record, key in pairs if id(record) in lacking]
        new = dict.fromkeys(key for _, key in placed)
        ids = dict(zip(new, bulk.reserve_ids(self._session, Series, len(new)), strict=True))
        for record, key in placed:
            record.series_id = ids[key]
        keys = sorted(new)  # In one order, so that two requests never wait for each other.
        records, families = zip(*map(self._templates.__getitem__, keys), strict=True)
        own = ("source", "workload", "name", "backend", "device", "metric")
        columns: dict[str, list[Any]] = {
            "id": [ids[key] for key in keys],
            "key": keys,
            "revision": [1] * len(keys),
            **{name: bulk.column(families, name) for name in ("hardware_id", "params")},
            **{name: bulk.column(records, name) for name in own},
            **{f"foreign_{name}": bulk.column(records, name) for name in ("node_id", "hostname")},
        }
        bulk.insert_columns(self._session, Series, columns)
