"""What a pair is asked to measure, and the evidence that it gathers.

A *pair* compares two sides, A and B, in one or more cases. A *round* measures a case with one
fresh process for each side, sample by sample in turn. It gives one piece of evidence for each of
the case's results.
"""

from collections.abc import Iterable
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, Field

from benchyard.core.case_spec import CaseSpec
from benchyard.core.machine import Count, Environment
from benchyard.core.measurements import Outcome
from benchyard.core.text import Label, Log
from benchyard.core.units import Metric

DEFAULT_THRESHOLD = 0.02
MIN_THRESHOLD, MAX_THRESHOLD = 0.001, 1.0
# Fewer rounds say too little about the spread between processes to give a verdict.
MIN_ROUNDS, MAX_ROUNDS = 4, 200
MIN_SECONDS, MAX_SECONDS = 1, 86_400
MAX_CASES = 500
MAX_BENCHMARKS = 10_000  # Of a repository. Each set of parameters is one.
MAX_LOG_SPEEDUP = 100
_DEFAULT_SECONDS, _DEFAULT_SECONDS_PER_CASE = 60, 30

T = TypeVar("T")
Side = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")
Value = Annotated[float, Field(ge=0, lt=1e30)]
Elapsed = Annotated[float, Field(ge=0, lt=1e9)]


class Both(BaseModel, Generic[T]):
    """One value for each side."""

    a: T
    b: T

    def __getitem__(self, side: Side) -> T:
        return self.a if side == "a" else self.b


class PairLimits(BaseModel):
    """The settings that say when a pair stops measuring."""

    threshold: float = Field(
        DEFAULT_THRESHOLD,
        ge=MIN_THRESHOLD,
        le=MAX_THRESHOLD,
        description="Differences smaller than this fraction are ignored. 0.02 is 2%.",
    )
    seconds: float | None = Field(
        None, ge=MIN_SECONDS, le=MAX_SECONDS, description="How long the pair may take to decide."
    )
    rounds: int | None = Field(
        None,
        ge=MIN_ROUNDS,
        le=MAX_ROUNDS,
        description="Measure this many rounds, and do not stop early.",
    )


class PairSpec(PairLimits):
    cases: list[Both[CaseSpec]] = Field(
        min_length=1,
        max_length=MAX_CASES,
        description="The cases, with their `auto` values resolved for the device that runs them.",
    )

    @property
    def allowed_seconds(self) -> float:
        return self.seconds or default_seconds(len(self.cases), self.rounds)


def default_seconds(case_count: int, rounds: int | None = None) -> float:
    """The time that a pair may take if none is given. Fixed rounds get all that they need."""
    if rounds:
        return MAX_SECONDS
    return min(MAX_SECONDS, max(_DEFAULT_SECONDS, _DEFAULT_SECONDS_PER_CASE * case_count))


class Round(BaseModel):
    a: Value = Field(description="Side A's median, in the result's metric.")
    b: Value
    log_speedup: float = Field(
        ge=-MAX_LOG_SPEEDUP,
        le=MAX_LOG_SPEEDUP,
        description="The median, over the samples, of log(B's speed / A's speed).",
    )
    samples: Count = Field(description="How many undisturbed samples each side took.")


class ResultRounds(BaseModel):
    """The rounds of a result that both sides have. They stop growing once it is decided."""

    name: Label
    metric: Metric
    rounds: list[Round] = Field([], max_length=MAX_ROUNDS)


class CaseRounds(BaseModel):
    results: list[ResultRounds] = Field(max_length=1000)
    environments: Both[Environment] | None = Field(
        None,
        description="Each side's software and settings. It is null before the case's first round.",
    )
    seconds: Elapsed = Field(
        0,
        description="The time that the case's rounds took, including the start of their processes.",
    )
    is_interleaved: bool = Field(
        True,
        description="It is false if both sides did not fit in memory together, so that whole "
        "processes took turns instead of single samples.",
    )


class PairProgress(BaseModel):
    """The evidence so far. It holds no samples, so it is small enough to send after each round."""

    seconds: Elapsed = 0
    cases: list[CaseRounds] = Field(
        [],
        max_length=MAX_BENCHMARKS,
        description="The progress of each case, in the order of the pair's cases.",
    )


class PairOutcome(BaseModel):
    """Everything that one attempt to measure a pair produced."""

    progress: PairProgress = PairProgress()
    outcomes: list[Both[Outcome] | None] = Field(
        [],
        max_length=MAX_CASES,
        description="For each case, each side's samples, checks and environment. "
        "A round is one process. Null for a case that finished no round.",
    )
    failure: Log | None = Field(None, description="Why the pair failed. It names the side.")
    log: Log = ""

    @classmethod
    def failed(cls, failure: str, log: str = "") -> Self:
        return cls(failure=failure, log=log)


def shared_names(a: Iterable[str], b: Iterable[str]) -> list[str]:
    """The results that both sides have, in A's order. Only these are compared."""
    of_b = set(b)
    return [name for name in a if name in of_b]
