"""Compares two environments, or two sets of tags."""

from collections.abc import Mapping
from dataclasses import dataclass

Facts = Mapping[str, str | None]  # Such as {"numpy": "2.4"}.


@dataclass(frozen=True)
class Difference:
    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return f"{self.name} {self.before or 'unset'} → {self.after or 'unset'}"


def differences(before: Facts, after: Facts) -> list[Difference]:
    """The values that were added, removed or changed, sorted by name."""
    return [
        Difference(name, before.get(name), after.get(name))
        for name in sorted({*before, *after})
        if before.get(name) != after.get(name)
    ]


def environment_differences(before: Facts, after: Facts) -> list[Difference]:
    """The facts that changed. A fact that is unknown on either side does not count as a change.

    A runtime's `variables` are never unknown: without that fact, it has none.
    """
    found = differences(before, after)
    return [each for each in found if (each.before and each.after) or each.name == "variables"]
