"""The search for the first slow commit. It sees only commit ids and answers."""

from collections.abc import Callable, Mapping, Sequence

# One commit is to blame if it causes this share of the slowdown. Two equal steps each have half.
CULPRIT_SHARE = 2 / 3


def path_between(good: str, bad: str, parents: Mapping[str, Sequence[str]]) -> list[str]:
    """The commits from `good` to `bad`, by first parents wherever those descend from `good`.

    `parents` holds the descendants of `good` that lead to `bad`.
    """
    path = [bad]
    while path[-1] != good:
        path.append(next(each for each in parents[path[-1]] if each == good or each in parents))
    return path[::-1]


def narrow(path: Sequence[str], is_slow: Callable[[str], bool | None]) -> Sequence[str]:
    """The part of the path from the last fast commit to the first slow one.

    The path's first commit is fast, and its last is slow. `is_slow` returns None for a commit that
    cannot be measured, and only such commits are left between the two ends.
    """
    low, high, skipped = 0, len(path) - 1, set[int]()
    while untried := [at for at in range(low + 1, high) if at not in skipped]:
        # Broken commits come in runs, so the search keeps as far from known ones as from the ends.
        known = [low, high, *(at for at in skipped if low < at < high)]
        middle = max(untried, key=lambda at: min(abs(at - each) for each in known))
        answer = is_slow(path[middle])
        if answer is None:
            skipped.add(middle)
        else:
            low, high = (low, middle) if answer else (middle, high)
    return path[low : high + 1]
