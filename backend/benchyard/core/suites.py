"""Suites are named lists of cases. Here are the built-in ones, and the format of users' own."""

import json
import tomllib
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError, WithJsonSchema

from benchyard.core.cases import MAX_JOBS_IN_RUN, Case, expand_sweep, runtime_axis
from benchyard.core.catalogue import BUILT_IN, WORKLOADS, find_workload
from benchyard.core.errors import BadInput, Problem, as_bad_input, quote
from benchyard.core.runtimes import DEFAULT_RUNTIME, Runtimes, runtime_field
from benchyard.core.text import Label
from benchyard.core.workload import GPU_BACKEND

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


Entries = Annotated[list[Entry], Field(min_length=1, max_length=1000)]


class Suite(BaseModel, extra="forbid"):
    description: Label | None = None
    cases: Entries

    def as_toml(self) -> str:
        """Values are written as JSON, which is valid TOML for numbers, strings and lists."""
        text = partial(json.dumps, ensure_ascii=False)
        blocks = [f"description = {text(self.description)}\n"] if self.description else []
        for entry in self.cases:
            fields = entry.model_dump(exclude_defaults=True)
            lines = [f"{k} = {text(v)}" for k, v in fields.items() if k != "params"]
            lines += [f"params.{k} = {text(v)}" for k, v in entry.params.items()]
            blocks.append("\n".join(["[[cases]]", *lines, ""]))
        return "\n".join(blocks)


def _layer(batch: int, inputs: int, outputs: int) -> Entry:
    sizes = {"batch": batch, "inputs": inputs, "outputs": outputs}
    return Entry(workload="fully-connected", params=sizes)


SUITES = {
    "quick": Suite(
        description="One case of each workload, in one process.",
        cases=[Entry(workload=name, params={"processes": 1}) for name in BUILT_IN],
    ),
    "standard": Suite(
        description="Every workload on each backend, all cells, and a spread of network shapes.",
        cases=[
            *(
                Entry(workload=name, backend=[b for b in workload.backends if b != GPU_BACKEND])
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


def parse_suite(text: str, field: str) -> Suite:
    """Parses a suite's TOML. `field` names the text in error messages."""
    try:
        return Suite.model_validate(tomllib.loads(text))
    except RecursionError:
        raise BadInput.at(field, "its lists or tables are nested too deeply") from None
    except ValidationError as error:
        raise as_bad_input(error.errors()) from None
    except ValueError as error:
        raise BadInput.at(field, f"not valid TOML: {str(error).partition(';')[0]}") from None


def expand_suite(
    entries: Sequence[Entry],
    backends: str | list[str] = "auto",
    runtimes: str | list[str] = DEFAULT_RUNTIME,
) -> list[Case]:
    """Named `backends` and `runtimes` replace the entries' own.

    Workloads that lack those backends are left out.
    """
    asked_runtimes = runtime_axis(runtimes)
    asked = [backends] if isinstance(backends, str) else backends
    known = sorted({"auto"}.union(*(workload.backends for workload in WORKLOADS.values())))
    if not asked or not set(asked) <= set(known):
        raise BadInput.at("backend", f"must be among {', '.join(known)}; got {quote(backends)}")
    cases: list[Case] = []
    for index, entry in enumerate(entries):
        try:
            offered = ("auto", *find_workload(entry.workload).backends)
            chosen = entry.backend if asked == ["auto"] else [b for b in asked if b in offered]
            if chosen or asked == ["auto"]:
                own = entry.runtime if asked_runtimes == [DEFAULT_RUNTIME] else asked_runtimes
                cases += expand_sweep(entry.workload, entry.params, chosen, own)
        except BadInput as error:
            located = [Problem(f"cases.{index}.{name}", text) for name, text in error.problems]
            raise BadInput(located) from None
        if len(cases) > MAX_JOBS_IN_RUN:
            raise BadInput.at("cases", f"these make more jobs than a run holds ({MAX_JOBS_IN_RUN})")
    if not cases:
        raise BadInput.at("backend", f"none of the suite's workloads runs on {', '.join(asked)}")
    return cases
