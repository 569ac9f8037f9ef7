"""Compares two profiles: in which functions did the time grow?"""

import math
from collections import Counter
from collections.abc import Mapping

from benchyard.core.pairing import SIDES, Side
from benchyard.core.repo_outcomes import (
    MAX_FUNCTIONS,
    MAX_STACK_DEPTH,
    MAX_STACKS,
    FunctionGrowth,
    ProfileDifference,
    Stack,
)
from benchyard.core.text import as_label

_CLEAR_ERRORS = 3  # Growth of this many standard errors is no chance.
_OTHER_STACKS = ("(other stacks)",)

Frames = tuple[str, ...]


def profile_difference(
    benchmark: str, tool: str, profiles: Mapping[Side, Mapping[str, int]], time_ratio: float
) -> ProfileDifference:
    """`profiles` counts the samples of each stack, whose frames are joined by ";".

    A profile gives only each function's share of its side's time, since the machine's speed
    changes meanwhile. `time_ratio`, B's time over A's, comes from the pair.
    """
    counts = {side: sum(profiles[side].values()) for side in SIDES}
    if not all(counts.values()):
        problem = "The profiler found it running in none of its samples."
        return ProfileDifference(benchmark=benchmark, problem=problem)
    weights = {"a": 1 / counts["a"], "b": time_ratio / counts["b"]}
    stacks: dict[Side, Counter[Frames]] = {side: Counter() for side in SIDES}
    own: dict[Side, Counter[str]] = {side: Counter() for side in SIDES}
    for side in SIDES:
        for stack, count in profiles[side].items():
            stacks[side][frames := _frames(stack)] += count
            own[side][frames[-1]] += count

    def growth(function: str) -> FunctionGrowth:
        a, b = (own[side][function] * weights[side] for side in SIDES)
        # A function's count of samples is binomial.
        variance = sum(
            own[side][function] * (1 - own[side][function] / counts[side]) * weights[side] ** 2
            for side in SIDES
        )
        is_clear = b - a > _CLEAR_ERRORS * math.sqrt(variance)
        return FunctionGrowth(function=function, a=a, b=b, is_clear=is_clear)

    both = stacks["a"] + stacks["b"]
    for rare, _ in both.most_common()[MAX_STACKS:]:
        for side in SIDES:
            stacks[side][_OTHER_STACKS] += stacks[side].pop(rare, 0)
    functions = sorted(map(growth, own["a"] + own["b"]), key=lambda f: (not f.is_clear, f.a - f.b))
    return ProfileDifference(
        benchmark=benchmark,
        tool=tool,
        functions=[each for each in functions if each.b > each.a][:MAX_FUNCTIONS],
        stacks=[
            Stack(frames=list(frames), **{s: stacks[s][frames] * weights[s] for s in SIDES})
            for frames in sorted(stacks["a"] + stacks["b"])
        ],
    )


def _frames(stack: str) -> Frames:
    """Direct recursion is folded. A very deep stack keeps its two ends."""
    names = [as_label(name) or "[unknown]" for name in stack.split(";")]
    frames = [name for at, name in enumerate(names) if not at or name != names[at - 1]]
    if len(frames) > MAX_STACK_DEPTH:
        frames[MAX_STACK_DEPTH // 2 - 1 : -(MAX_STACK_DEPTH // 2)] = ["…"]
    return tuple(frames)
