"""Says in a sentence which precision gains the most, and where."""

from collections.abc import Sequence

from benchyard.compare.precision_schemas import BASELINE, Gain
from benchyard.core.wording import plural
from benchyard.stats.thresholds import DEFAULT_THRESHOLD


def describe_gains(gains: Sequence[Gain], workload: str) -> str:
    if not gains:
        return f"No node has run the same {workload} case in {BASELINE} and in another precision."
    if not (faster := list(filter(_is_faster, gains))):
        measured = ", ".join(dict.fromkeys(gain.precision for gain in gains))
        return (
            f"No measured precision ({measured}) is clearly faster than {BASELINE} in {workload}."
        )
    best = max(faster, key=lambda gain: ("contended" not in gain.flags, gain.speedup.ratio))
    cases = f"on average over {plural(best.counted_cases, workload + ' case')}"
    if best.counted_cases == 1:
        cases = f"in one {workload} case"
    sentence = (
        f"On {best.hardware_name}, {best.precision} is {best.speedup.ratio:.1f}× as fast as "
        f"{BASELINE}, {cases} on {best.backend}."
    )
    if (classes := len({gain.hardware_id for gain in gains})) > 1:
        sentence += f" That is the largest gain among {classes} hardware classes."
    if "contended" in best.flags:
        sentence += " The machine was busy, so measure it again."
    return sentence


def _is_faster(gain: Gain) -> bool:
    """With a single process there is no interval, and the ratio alone decides."""
    speedup = gain.speedup
    return speedup.ratio > 1 + DEFAULT_THRESHOLD and (speedup.low is None or speedup.low > 1)
