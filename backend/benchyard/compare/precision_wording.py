"""Says in a sentence which precision gains the most, and where."""

from collections.abc import Sequence

from benchyard.compare.precision_schemas import BASELINE, Gain
from benchyard.core.wording import plural
from benchyard.stats.thresholds import DEFAULT_THRESHOLD


def describe_gains(gains: Sequence[Gain], workload: str) -> tuple[str, str]:
    """Return the finding, and what it rests on."""
    if not gains:
        return f"No node has run one {workload} case in both {BASELINE} and another precision.", ""
    if not (faster := list(filter(_is_faster, gains))):
        measured = ", ".join(dict.fromkeys(gain.precision for gain in gains))
        finding = f"No precision is clearly faster than {BASELINE}."
        return finding, f"That covers {workload} in {measured}."
    # A float32 result that other programs slowed would inflate a gain.
    best = max(faster, key=lambda gain: ("contended" not in gain.flags, gain.speedup.ratio))
    verb = "is" if best.speedup.low else "seems"
    gain = f"{best.precision} {verb} {best.speedup.change()} than {BASELINE}"
    basis = f"That covers {plural(best.counted_cases, f'{workload} case')} on {best.backend}."
    is_largest = all(each.speedup.ratio <= best.speedup.ratio for each in gains)
    if is_largest and (classes := len({each.hardware_id for each in gains})) > 1:
        basis += f" It is the largest gain among {classes} hardware classes."
    if not best.speedup.low:
        basis += " It rests on single values with no interval, so noise may explain the gain."
    if "contended" in best.flags:
        basis += " Other programs were running, so measure it again."
    return f"On {best.hardware_name}, {gain}.", basis


def _is_faster(gain: Gain) -> bool:
    """With a single process there is no interval, and the ratio alone decides what is mentioned."""
    speedup = gain.speedup
    return speedup.ratio > 1 + DEFAULT_THRESHOLD and (speedup.low is None or speedup.low > 1)
