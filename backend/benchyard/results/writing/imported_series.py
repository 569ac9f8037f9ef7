"""Finds or creates the series of imported and posted results, and gives them their problem keys."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, quote
from benchyard.core.results import Params, Result, asked_case, problem_key
from benchyard.core.runtimes import runtime_key
from benchyard.core.units import BYTES, FLOPS, SECONDS, Metric, unit_of
from benchyard.db import bulk
from benchyard.db.scope import project_id_of
from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.results import Series
from benchyard.fleet.classes import class_named, class_of_model
from benchyard.fleet.imported_nodes import ImportedNodes
from benchyard.results.writing.job_series import node_series_key

_CLASS_ID = sa.select(HardwareClass.id).where(HardwareClass.title_key == sa.bindparam("title"))
# Adding 0 keeps Postgres from reading all the project's series, if it thinks that they are few.
_IMPORTED = sa.select(Series.key).where(
    Series.node_id.is_(None), Series.project_id + 0 == sa.bindparam("project_id")
)
_KNOWN = bulk.ForEach(Series.key, _IMPORTED.add_columns(Series.id, Series.metric))
_OF_NODES = bulk.ForEach(
    Series.node_id,
    sa.select(Series.key, Series.node_id, Series.hardware_id, Series.device)
    .add_columns(Series.id, Series.metric)
    .where(Series.node_id.is_not(None), Series.project_id + 0 == sa.bindparam("project_id")),
)
_CARGO_TARGETS = bulk.ForEach(Series.key, _IMPORTED.add_columns(Series.params["in"].as_string()))
_SET_PARAMS = bulk.ForEach(
    Series.id, sa.update(Series).values(params=sa.bindparam("new", type_=sa.JSON))
)
_MAX_UNHASHED_NAME = 100
# A name has one series for its time or its rate in these units, and one for each other unit.
_SYMBOLS_OF_ONE_SERIES = {unit.symbol for unit in (SECONDS, BYTES, FLOPS)}


class _Family(NamedTuple):
    """What results that differ only in name have in common. It is computed once for them all."""

    hardware_id: int
    params_json: str
    series_prefix: str
    problem_prefix: str

    def series_key(self, name: str) -> str:
        # Unhashed names keep a file's keys close together in the index, which speeds up inserts.
        if len(name) <= _MAX_UNHASHED_NAME:
            return f"{self.series_prefix} {name}"
        return _hash(self.series_prefix + name)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _key_on_node(key: str, node_id: str, hardware_id: int, device: str) -> str:
    """Nodes share the key of a case, so this tells their series apart."""
    return ascii((key, node_id, hardware_id, device))


def _unit_conflict(index: int, result: Result, stored_metric: Metric) -> BadInput:
    old, new, name = unit_of(stored_metric), unit_of(result.metric), quote(result.name)
    if old.symbol != new.symbol:
        problem = f"mixed units: {name} has {old.plural}, not {new.plural}; use another name"
        return BadInput.at(f"results.{index}.unit", problem)
    problem = (
        f"{old.better} is better for {name} in {old.symbol}, not {new.better}; "
        "use another name, or undo the imports that gave the wrong direction"
    )
    return BadInput.at(f"results.{index}.better", problem)


class SeriesResolver:
    """On construction, sets each result's `problem_key`, and its `series_id` if that series exists.

    Only `ingest` goes on to create the missing series.
    """

    def __init__(
        self,
        session: Session,
        results: Sequence[Result],
        detected_hardware: Collection[str | None] = (),
    ) -> None:
        self._session, self._results, self._detected = session, results, detected_hardware
        self._hardware_ids: dict[str | None, int] = {}
        self._families: dict[tuple[object, ...], _Family] = {}
        self._stream_keys: dict[tuple[object, ...], str] = {}
        # For each series key, the result that a new series would take its columns from.
        self._templates: dict[str, tuple[Result, _Family]] = {}
        # For each cargo target, the keys of the stored series that it is the first to claim.
        self._claimed_keys: defaultdict[str, list[str]] = defaultdict(list)
        self._new_ids: dict[str, int] = {}

        bulk.plan_for_rows(session, len(results))
        untargeted = self._in_untargeted_series()
        self._nodes = ImportedNodes(session, results)
        self._node_keys: dict[
            str, str
        ] = {}  # The stored keys of nodes' series, by those used here.
        self._keys = [self._series_key(each, at in untargeted) for at, each in enumerate(results)]
        self._known = self._find_known()
        self.known_ids = {series_id for series_id, _ in self._known.values()}
        for index, (result, key) in enumerate(zip(results, self._keys, strict=True)):
            known = self._known.get(key)
            result.series_id, metric = known or (None, self._templates[key][0].metric)
            if metric != result.metric:
                raise _unit_conflict(index, result, metric)

    def _find_known(self) -> dict[str, tuple[int, Metric]]:
        known, project = {}, {"project_id": project_id_of(self._session)}
        if len(self._templates) > len(self._node_keys):
            rows = _KNOWN.run(self._session, self._templates, **project)
            known = {key: (series_id, metric) for key, series_id, metric in rows}
        if self._node_keys:
            for *identity, series_id, metric in _OF_NODES.run(
                self._session, self._nodes.ids, **project
            ):
                if (key := _key_on_node(*identity)) in self._node_keys:
                    known[key] = series_id, metric
        return known

    @property
    def new_ids_of_nodes(self) -> list[int]:
        return [self._new_ids[key] for key in self._node_keys if key in self._new_ids]

    def reserve_new_series(self) -> list[int]:
        """Gives the other results a `series_id`. Returns the new ids, ordered by their keys."""
        for target, keys in self._claimed_keys.items():
            claimed_ids = [self._known[key][0] for key in keys]
            _SET_PARAMS.run(self._session, claimed_ids, new={"in": target})
        new_keys = [key for key in self._templates if key not in self._known]
        if not new_keys:
            return []
        reserved = bulk.reserve_ids(self._session, Series, len(new_keys))
        ids = dict(zip(new_keys, reserved, strict=True))
        for result, key in zip(self._results, self._keys, strict=True):
            result.series_id = result.series_id or ids[key]
        # Series are always inserted in the order of their keys, so two requests cannot deadlock.
        self._new_ids = {key: ids[key] for key in sorted(ids)}
        return list(self._new_ids.values())

    def insert_new_series(self, further_columns: Mapping[str, Sequence[Any]]) -> None:
        results, families = zip(*map(self._templates.__getitem__, self._new_ids), strict=True)
        copied = ("source", "workload", "name", "backend", "runtime", "node_id", "device", "metric")
        columns: dict[str, Sequence[Any]] = {
            "id": list(self._new_ids.values()),
            "project_id": [project_id_of(self._session)] * len(results),
            "key": [self._node_keys.get(key, key) for key in self._new_ids],
            "hardware_id": bulk.column(families, "hardware_id"),
            "params": bulk.column(families, "params_json"),
            **{name: bulk.column(results, name) for name in copied},
            **further_columns,
        }
        bulk.insert_columns(self._session, Series, columns)

    def _series_key(self, result: Result, is_untargeted: bool) -> str:
        """Also sets the result's problem key."""
        family = self._family(result, {} if is_untargeted else result.params)
        if result.workload == "stream":
            result.problem_key = result.problem_key or self._stream_problem_key(result)
        elif not result.problem_key:
            result.problem_key = _hash(f"{family.problem_prefix}{result.metric} {result.name}")
        key = family.series_key(result.name)
        if result.node_id:
            stored = node_series_key(result) or key
            key = _key_on_node(stored, result.node_id, family.hardware_id, result.device)
            self._node_keys[key] = stored
        if is_untargeted:  # The series' parameters name the cargo target, though its key does not.
            self._templates[key] = result, self._family(result, result.params)
        elif key not in self._templates:
            self._templates[key] = result, family
        return key

    def _family(self, result: Result, params: Params) -> _Family:
        place = (result.backend, result.device, result.node_id, *runtime_key(result.runtime))
        tool = (result.source, result.workload)
        cache_key = (tool, repr(params), result.hardware, place, result.metric)
        family = self._families.get(cache_key)
        if family is None:
            hardware_id = (
                self._nodes.class_id_of(result)
                if result.node_id
                else self._hardware_id(result.hardware)
            )
            problem = digest([result.source, result.workload, params])
            # The direction is no part of the key, so that a flipped one cannot split a history.
            symbols = {unit_of(result.metric).symbol} - _SYMBOLS_OF_ONE_SERIES
            prefix = _hash(ascii((problem, hardware_id, place, *symbols)))[:32]
            family = _Family(hardware_id, bulk.json_text(params), prefix, problem)
            self._families[cache_key] = family
        return family

    def _in_untargeted_series(self) -> set[int]:
        """The indexes of the results that name a cargo target, but whose series' key leaves it out.

        Only some of Criterion's outputs name the target, and all of them should make one history.
        So the first target that uses a name claims the series that the other outputs go to, and
        that series' parameters record which target it was. Other targets get their own series.
        """
        # By the key without a target, and then by the target.
        indexes: dict[str, dict[str | None, list[int]]] = defaultdict(dict)
        own_keys: dict[tuple[str, str | None], str] = {}  # The keys that include the target.
        for index, result in enumerate(self._results):
            if (
                result.source == "criterion"
                and result.params.keys() == {"in"}
                and not result.node_id
            ):
                key = self._family(result, {}).series_key(result.name)
                target = str(result.params["in"])
                indexes[key].setdefault(target, []).append(index)
                own_keys[key, target] = self._family(result, result.params).series_key(result.name)
        if not indexes:
            return set()
        stored = dict(
            _CARGO_TARGETS.run(
                self._session,
                [*indexes, *own_keys.values()],
                project_id=project_id_of(self._session),
            ).all()
        )
        found: set[int] = set()
        for key, by_target in indexes.items():
            owner = stored.get(key)
            # A series from before targets were read holds the results of all that use its name.
            is_mixed = key in stored and len(by_target) > 1
            if owner is None and not is_mixed:
                without_series = (each for each in by_target if own_keys[key, each] not in stored)
                owner = next(without_series, None)
                if owner is not None and key in stored:
                    self._claimed_keys[owner].append(key)
            found.update(by_target.get(owner, ()))
        return found

    def _hardware_id(self, name: str | None) -> int:
        assert name, "results without hardware are refused earlier"
        if name not in self._hardware_ids:
            found = self._session.connection().scalar(_CLASS_ID, {"title": name.casefold()})
            find_or_create = class_of_model if name in self._detected else class_named
            self._hardware_ids[name] = found or find_or_create(self._session, name).id
        return self._hardware_ids[name]

    def _stream_problem_key(self, result: Result) -> str:
        """Arrays of any size beyond the caches count as the same problem as `elements=auto`.

        Mean rates, and in-cache results of unknown size, are never compared with Benchyard's own.
        """
        params = result.params
        in_cache = "in-cache" in result.flags
        is_separate = "rate" in params or (in_cache and "elements" not in params)
        asked = (result.name, params.get("dtype"), in_cache and params.get("elements"), is_separate)
        if asked not in self._stream_keys:
            case = asked_case(result, "threads", *(() if in_cache else ("elements",)))
            key = problem_key(case, result.name)
            self._stream_keys[asked] = _hash(f"{key} apart") if is_separate else key
        return self._stream_keys[asked]
