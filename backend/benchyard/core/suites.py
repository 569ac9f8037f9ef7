"""Suites are named lists of cases, with what they expect. Here are the built-in ones too."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from benchyard.core.bodies import omitted_if_empty
from benchyard.core.burn_in import Duration, parse_duration
from benchyard.core.cases import MAX_JOBS_IN_RUN, Case, expand_sweep, runtime_axis
from benchyard.core.catalogue import BUILT_IN, WORKLOADS, find_workload
from benchyard.core.errors import MAX_PROBLEMS, BadInput, Problem, quote
from benchyard.core.expectations import ExpectationText, check_expectation, parse_expectation
from benchyard.core.expected_inventory import ExpectedInventory
from benchyard.core.runtimes import DEFAULT_RUNTIME, Runtimes, runtime_field
from benchyard.core.text import Label
from benchyard.core.workload import Workload

# The fully-connected layers of real networks, as batch, inputs and outputs.
NETWORK_SHAPES = {
    "MobileNet v1": [(12544, 27, 32), (12544, 32, 64), (196, 512, 512), (49, 1024, 1024)],
    "MobileNet v2": [(3136, 24, 144), (196, 576, 96), (49, 320, 1280), (1, 1280, 1000)],
    "MobileNet v3": [(1, 16, 8), (1, 576, 1024), (196, 112, 672), (1, 1280, 1001)],
    "ShuffleNet, SqueezeNet, Inception": [(784, 58, 58), (169, 512, 1000), (361, 768, 192)],
    "ResNet, VGG": [
        (3136, 576, 64),
        (49, 4608, 512),
        (12544, 147, 64),
        (196, 256, 1024),
        (784, 4608, 512),
    ],
    "ALBERT, MobileBERT, LLM": [
        (384, 384, 64),
        (384, 32, 384),
        (128, 1024, 4096),
        (128, 4096, 11008),
    ],
}
MAX_NESTING = 16


def _limit_nesting(params: dict[str, Any]) -> dict[str, Any]:
    """Parameters are the one part of a request whose depth no schema bounds."""
    level: list[Any] = [params]
    for _ in range(MAX_NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise ValueError(f"is nested too deeply; it may have {MAX_NESTING} levels")
    return params


WorkloadName = Annotated[Label, WithJsonSchema({"type": "string", "enum": list(WORKLOADS)})]
Params = Annotated[dict[Label, Any], Field(max_length=64), AfterValidator(_limit_nesting)]
Backends = Label | Annotated[list[Label], Field(max_length=16)]


class Entry(BaseModel, extra="forbid"):
    """One case or sweep of a suite."""

    workload: WorkloadName
    params: Params = {}
    backend: Backends = "auto"
    runtime: Runtimes = runtime_field("A runtime's name, or a list of them for a sweep.")
    device: Literal["gpu"] | None = omitted_if_empty(
        None, "Set this to 'gpu' to run the backend torch on a GPU. cupy always runs on one."
    )
    expect: Annotated[dict[Label, ExpectationText], Field(max_length=64)] = omitted_if_empty(
        {}, "The figure that `accept` expects of each result, such as triad: >= 380 GB/s."
    )

    def expand(self) -> list[Case]:
        cases = expand_sweep(self.workload, self.params, self.backend, self.runtime)
        cases = [case.on_device(self.device or "cpu") for case in cases]
        for name, text in self.expect.items():
            try:
                check_expectation(name, text, cases)
            except ValueError as error:
                raise BadInput.at(f"expect.{name}", str(error)) from None
        return cases


Entries = Annotated[list[Entry], Field(min_length=1, max_length=1000)]


class AcceptanceFields(BaseModel):
    """What a suite, or a run, asks of each node beside its results."""

    expect: ExpectedInventory | None = omitted_if_empty(None, "Each node's expected inventory.")
    burn_in: Duration | None = omitted_if_empty(None, "Repeat the cases for this long, such as 8h.")


class Suite(AcceptanceFields, extra="forbid"):
    description: Label | None = None
    cases: Entries

    @property
    def expects_anything(self) -> bool:
        has_inventory = self.expect and self.expect.given()
        return bool(has_inventory or self.burn_in or any(entry.expect for entry in self.cases))

    @property
    def burn_in_seconds(self) -> float:
        return parse_duration(self.burn_in) if self.burn_in else 0

    @property
    def reference_names(self) -> list[str]:
        texts = (text for entry in self.cases for text in entry.expect.values())
        return sorted({name for text in texts if (name := parse_expectation(text).reference)})


def _layer(batch: int, inputs: int, outputs: int) -> Entry:
    sizes = {"batch": batch, "inputs": inputs, "outputs": outputs}
    return Entry(workload="fully-connected", params=sizes)


SUITES = {
    "quick": Suite(
        description="One case of each workload, in one process.",
        cases=[Entry(workload=name, params={"processes": 1}) for name in BUILT_IN],
    ),
    "standard": Suite(
        description="Every workload on numba and numpy, with all RNN cells and some real layers.",
        cases=[
            *(
                Entry(workload=name, backend=list(workload.automatic_backends))
                for name, workload in BUILT_IN.items()
            ),
            Entry(workload="rnn", params={"cell": ["gru", "relu", "tanh"]}),
            *(_layer(*shapes[0]) for shapes in NETWORK_SHAPES.values()),
            _layer(128, 1024, 4096),
        ],
    ),
    "networks": Suite(
        description="The fully-connected layers of real networks.",
        cases=[_layer(*shape) for shapes in NETWORK_SHAPES.values() for shape in shapes],
    ),
    "memory": Suite(
        description="STREAM from 12 KiB, which fits any L1 cache, to main memory.",
        cases=[
            Entry(
                workload="stream",
                params={"elements": [*(2**power for power in range(9, 25)), "auto"], "budget": 1},
            )
        ],
    ),
}


def with_overrides(
    entries: Sequence[Entry],
    backends: str | list[str] = "auto",
    runtimes: str | list[str] = DEFAULT_RUNTIME,
    on_gpu: bool = False,
) -> dict[int, Entry]:
    """The entries by their index, with named `backends` and `runtimes` in place of their own.

    Workloads that lack those backends are left out. `on_gpu` moves all entries to GPUs.
    """
    asked_runtimes = runtime_axis(runtimes)
    asked = [backends] if isinstance(backends, str) else backends
    known = sorted({"auto"}.union(*(workload.backends for workload in WORKLOADS.values())))
    if not asked or not set(asked) <= set(known):
        raise BadInput.at(
            "backend", f"must be one or more of {', '.join(known)}; got {quote(backends)}"
        )
    kept = {}
    for index, entry in enumerate(entries):
        changes: dict[str, Any] = {}
        if asked_runtimes != [DEFAULT_RUNTIME]:
            changes["runtime"] = asked_runtimes
        if asked != ["auto"] or on_gpu:
            with _in_case(index):
                workload = find_workload(entry.workload)
            if on_gpu and not workload.gpu_backends:
                continue
            offered = [backend for backend in asked if backend in ("auto", *workload.backends)]
            changes["backend"] = _backends_on_gpu(entry, workload) if asked == ["auto"] else offered
        if on_gpu:
            changes["device"] = "gpu"
        if changes.get("backend", True):
            kept[index] = entry.model_copy(update=changes)
    if not kept:
        where = "a GPU" if asked == ["auto"] else ", ".join(asked)
        raise BadInput.at("backend", f"none of the suite's workloads runs on {where}")
    return kept


def _backends_on_gpu(entry: Entry, workload: Workload) -> list[str]:
    """The entry keeps the backends that run on a GPU, and `auto` stands in for the others."""
    own = [entry.backend] if isinstance(entry.backend, str) else entry.backend
    return list(dict.fromkeys(name if name in workload.gpu_backends else "auto" for name in own))


def expand_suite(
    entries: Sequence[Entry],
    backends: str | list[str] = "auto",
    runtimes: str | list[str] = DEFAULT_RUNTIME,
) -> list[Case]:
    return expand_entries(with_overrides(entries, backends, runtimes))


def expand_entries(entries: Mapping[int, Entry]) -> list[Case]:
    """Takes the entries by their index in the suite, which errors name."""
    cases: list[Case] = []
    problems: list[Problem] = []
    for index, entry in entries.items():
        try:
            with _in_case(index):
                cases += entry.expand()
        except BadInput as error:
            problems += error.problems
        if len(cases) > MAX_JOBS_IN_RUN:
            message = f"these make more jobs than a run holds ({MAX_JOBS_IN_RUN})"
            raise BadInput([*problems, Problem("cases", message)])
        if len(problems) >= MAX_PROBLEMS:
            break
    if problems:
        raise BadInput(problems)
    return cases


@contextmanager
def _in_case(index: int) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        located = [Problem(f"cases.{index}.{name}", text) for name, text in error.problems]
        raise BadInput(located) from None
