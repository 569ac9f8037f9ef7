"""Short labels for similar things, such as the lines of one chart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Labels(NamedTuple):
    shared: str  # The words that all of them have.
    own: list[str]  # The remaining words of each.


def tell_apart(described: Mapping[str, Sequence[str]]) -> Labels:
    """Takes each thing's unique name and its words. Equal or empty labels get the name added."""
    first, *others = described.values()
    shared = [word for word in first if all(word in words for words in others)]
    labels = [" ".join(w for w in words if w not in shared) for words in described.values()]
    own = [
        label if label and labels.count(label) == 1 else f"{label} {name}".strip()
        for name, label in zip(described, labels, strict=True)
    ]
    return Labels(" ".join(shared), own)
