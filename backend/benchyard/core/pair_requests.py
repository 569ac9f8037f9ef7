"""The question that a pair answers, and the cases that it expands into, on a server or without."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from benchyard.core import pairing
from benchyard.core.bodies import Body
from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, Problem
from benchyard.core.pairing import SIDES, Both, PairSpec, Side, shared_names
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.suites import (
    Entries,
    Entry,
    Params,
    WorkloadName,
    expand_entries,
    with_overrides,
)
from benchyard.core.text import Label
from benchyard.core.wording import one_of
from benchyard.core.workload import GPU_BACKEND

_SOFTWARE = ("backend", "runtime")


class Variant(Body):
    """The settings that apply to only one of the two sides."""

    params: Params = Field({})
    backend: Label | None = None
    runtime: Label | None = Field(None, description="The name of a runtime of the node.")


class PairQuestion(Body):
    """A workload, a suite or a list of cases, and how the two sides differ."""

    workload: WorkloadName | None = None
    suite: Label | None = Field(None, description="The name of a built-in or saved suite.")
    cases: Entries | None = Field(None, description="A list of cases, written as in a suite.")
    params: Params = Field({}, description="The parameters of both sides.")
    backend: Label = "auto"
    runtime: Label = DEFAULT_RUNTIME
    a: Variant = Variant()
    b: Variant = Variant()
    threshold: float = Field(
        100 * pairing.DEFAULT_THRESHOLD,
        ge=100 * pairing.MIN_THRESHOLD,
        le=100 * pairing.MAX_THRESHOLD,
        description="Differences smaller than this many percent are ignored.",
    )
    time: Annotated[float, Field(ge=pairing.MIN_SECONDS, le=pairing.MAX_SECONDS)] | None = Field(
        None,
        description="The pair stops after this many seconds, even without a verdict. "
        "The default is 30 for each case, and at least 60.",
    )
    rounds: Annotated[int, Field(ge=pairing.MIN_ROUNDS, le=pairing.MAX_ROUNDS)] | None = Field(
        None, description="Measure this many rounds, and do not stop early."
    )

    def require_one_source(self) -> None:
        if sum(map(bool, (self.workload, self.suite, self.cases))) != 1:
            raise BadInput.at("workload", "name either a workload, a suite or a list of cases")

    def spec_of(self, cases: Sequence[Both[Case]]) -> PairSpec:
        return pair_spec(cases, self.threshold / 100, self.time, self.rounds)


def pair_spec(
    cases: Sequence[Both[Case]],
    threshold: float,
    seconds: float | None = None,
    rounds: int | None = None,
) -> PairSpec:
    if len(cases) > pairing.MAX_CASES:
        problem = f"a pair has at most {pairing.MAX_CASES} cases; this makes {len(cases)}"
        raise BadInput.at("suite", problem)
    specs = [Both[CaseSpec](a=CaseSpec.of(both.a), b=CaseSpec.of(both.b)) for both in cases]
    return PairSpec(cases=specs, threshold=threshold, seconds=seconds, rounds=rounds)


def as_variant(settings: Mapping[str, str]) -> dict[str, Any]:
    """Sorts typed KEY=VALUE settings into the fields `backend`, `runtime` and `params`."""
    params = {name: value for name, value in settings.items() if name not in _SOFTWARE}
    return {name: settings[name] for name in _SOFTWARE if name in settings} | {"params": params}


def expand_pair(
    question: PairQuestion, entries: Sequence[Entry] | None, is_for_gpu: bool = False
) -> list[Both[Case]]:
    """The two sides of each case. `entries` are the suite's, if the question names one.

    A suite's workloads that lack a side's parameter or backend are left out.
    """
    if question.workload:
        return [_both_sides(question, Entry(workload=question.workload), is_for_gpu)]
    is_for_gpu |= GPU_BACKEND in (question.backend, question.a.backend, question.b.backend)
    names = {*question.params, *question.a.params, *question.b.params}
    backends = {question.backend, question.a.backend, question.b.backend} - {"auto", None}
    cases = expand_entries(with_overrides(entries or [], on_gpu=is_for_gpu))
    suited = [
        case
        for case in cases
        if names <= case.workload.fields.keys() and backends <= set(case.workload.backends)
    ]
    found: dict[str, Both[Case]] = {}  # Cases that differed only in what the sides set are merged.
    for case in suited or cases:  # If none is suited, the first one raises the reason.
        params = case.params.model_dump(mode="json")
        base = Entry.model_construct(
            workload=case.workload.name,
            params=params,
            backend=case.backend,
            runtime=case.runtime,
            device="gpu" if case.asks_for_gpu else None,
        )
        both = _both_sides(question, base, is_for_gpu)
        found.setdefault(both.a.series_key("a") + both.b.series_key("b"), both)
    return list(found.values())


def _both_sides(question: PairQuestion, base: Entry, is_for_gpu: bool) -> Both[Case]:
    a, b = (_parse_side(question, side, base) for side in SIDES)
    if is_for_gpu or base.device or a.is_for_gpu or b.is_for_gpu:
        fields = ("on", "on") if is_for_gpu else ("a.backend", "b.backend")
        a, b = map(_on_gpu, (a, b), fields)
    if not shared_names(a.result_names, b.result_names):
        raise BadInput.at("b.params", "the two cases have no result in common")
    return Both(a=a, b=b)


def _parse_side(question: PairQuestion, side: Side, base: Entry) -> Case:
    variant: Variant = getattr(question, side)
    own = [f"params.{name}" for name in variant.params]
    own += [name for name in _SOFTWARE if getattr(variant, name)]
    params = question.params | variant.params
    backend = base.backend if question.backend == "auto" else question.backend
    runtime = base.runtime if question.runtime == DEFAULT_RUNTIME else question.runtime
    try:
        if "processes" in params:
            raise BadInput.at(
                "params.processes",
                "cannot be set in a pair, where each round is one process; set the rounds instead",
            )
        software = str(variant.backend or backend), str(variant.runtime or runtime)
        case = Case.parse(base.workload, base.params | params, *software)
        case.refuse_numa_sweep()
        return case
    except BadInput as error:
        problems = [Problem(f"{side}.{at}" if at in own else at, why) for at, why in error.problems]
        raise BadInput(problems) from None


def _on_gpu(case: Case, field: str) -> Case:
    if not (able := case.workload.gpu_backends):
        raise BadInput.at("on", f"{case.workload.name} does not run on a GPU")
    if case.backend not in ("auto", *able):
        allowed = one_of(("auto", *able))
        problem = f"one device runs both sides, so on a GPU their backends must be {allowed}"
        raise BadInput.at(field, f"{problem}; got {case.backend}")
    return case.for_gpu()


def all_sides(spec: PairSpec) -> list[Case]:
    """Side A and then side B of each case."""
    return [case[side].parse() for case in spec.cases for side in SIDES]


def with_sides(spec: PairSpec, sides: Sequence[Case]) -> PairSpec:
    """Replaces the cases by these, which are in the order of `all_sides`."""
    cases: list[Both[Case]] = [Both(a=a, b=b) for a, b in zip(sides[::2], sides[1::2], strict=True)]
    return pair_spec(cases, spec.threshold, spec.seconds, spec.rounds)
