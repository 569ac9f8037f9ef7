"""How pages, commands and messages write percentages, counts and lists."""

from collections.abc import Sequence, Sized

from benchyard.core.unit_formatting import UNKNOWN


def format_percent(fraction: float | None) -> str:
    """0.1 is 10.0%. This is for shares and spreads; `change_wording` has the words for changes."""
    if fraction is None:
        return UNKNOWN
    return f"{fraction:.1%}".replace("-", "−") if round(fraction, 3) else "0.0%"


def describe_siblings(moved: Sized, steady: Sized, unknown: Sized) -> str:
    """Counts the other nodes of a hardware class by whether they show the same change."""
    counts = {"moved too": len(moved), "steady": len(steady), "unknown": len(unknown)}
    parts = [f"{count} {word}" for word, count in counts.items() if count]
    return ", ".join(parts) or "no other node"


def plural(count: int, noun: str) -> str:
    """For example "1 node" or "1,000 nodes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def one_of(choices: Sequence[str]) -> str:
    """Such as "auto, cupy or torch"."""
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))


def all_of(items: Sequence[str]) -> str:
    """Such as "copy, add and triad"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
