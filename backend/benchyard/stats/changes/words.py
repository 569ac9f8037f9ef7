"""How pages, commands and webhooks put a change into words."""

from collections.abc import Sized


def signed(share: float) -> str:
    return f"{share:+.1%}".replace("-", "−")


def describe_interval(low: float | None, high: float | None) -> str:
    return "no interval yet" if low is None or high is None else f"{signed(low)} to {signed(high)}"


def describe_difference(name: str, before: str | None, after: str | None) -> str:
    return f"{name} {before or 'unset'} → {after or 'unset'}"


def describe_siblings(moved: Sized, steady: Sized, unknown: Sized) -> str:
    counts = {"moved too": len(moved), "steady": len(steady), "unknown": len(unknown)}
    return (
        ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "no other node"
    )
