"""Decides which commits are on the default branch, and which ones a force-push took off it."""

from collections.abc import Callable, Collection, Iterable, Sequence

from benchyard.db.tables.commits import Commit
from benchyard.results.commits.graph import CommitGraph, Vertex

MAX_REWRITTEN = 5000  # A force-push is recognised only within this many of the latest commits.


def drop_rewritten(graph: CommitGraph, fork: Vertex) -> None:
    """Looks for a force-push after the commit that `extend_mainline` gave. Save the graph first."""
    since_fork = graph.load(Commit.ordered_at >= fork.ordered_at, limit=MAX_REWRITTEN)
    if _drop_diverged(since_fork[::-1]):  # What left may have merged branches that forked earlier.
        _drop_diverged(graph.load(limit=MAX_REWRITTEN)[::-1])


def replay_mainline(history: Sequence[Vertex], ids: Collection[int | None]) -> None:
    """Starts afresh from the latest commits, oldest first. `ids` were measured on the branch."""
    positions = {commit.sha: position for position, commit in enumerate(history)}

    def parents_of(commit: Vertex) -> list[Vertex]:
        return [history[positions[sha]] for sha in commit.parents or () if sha in positions]

    for commit in history:
        commit.is_mainline = commit.has_left = False
    for end, commit in enumerate(history, 1):
        fork = extend_mainline(parents_of, [commit]) if commit.id in ids else None
        if fork and _drop_diverged(history[positions[fork.sha] : end]):
            _drop_diverged(history[:end])


def extend_mainline(
    parents_of: Callable[[Vertex], list[Vertex]], commits: Iterable[Vertex]
) -> Vertex | None:
    """Puts these commits and their ancestors on the default branch.

    Returns the earliest commit at which they meet the branch as it was, if they do.
    """
    waiting, added = list(commits), set()
    forks: list[Vertex] = []
    while waiting:
        if (commit := waiting.pop()) not in added:
            if not commit.is_mainline:
                added.add(commit)
            commit.is_mainline, commit.has_left = True, False
            for parent in parents_of(commit):
                if parent not in added:
                    (forks if parent.is_mainline else waiting).append(parent)
    return min(forks, key=lambda each: each.ordered_at, default=None)


def _drop_diverged(commits: Sequence[Vertex]) -> bool:
    """Takes a stretch of history, oldest first, and drops what the branch's tip has provably left.

    Such a commit descends from an ancestor of the tip, and is no ancestor itself. Nothing is known
    of what lies behind an ancestor with unknown parents, or of an unrelated line of commits, which
    may be another repository's. Returns whether it dropped any.
    """
    mainline = [each for each in commits if each.is_mainline]
    if not mainline:
        return False
    tip = mainline[-1]
    ancestors, has_known_fate = {tip.sha}, set()
    for commit in reversed(mainline):
        if commit.sha in ancestors:
            has_known_fate.add(commit.sha)
            ancestors.update(commit.parents or ())
        # A tip without a time may be an old commit, and lie behind any unknown parents.
        if commit.parents is None and (commit.sha in ancestors or not tip.is_placed_by_time):
            break
    for commit in commits:
        if commit.sha not in ancestors and not has_known_fate.isdisjoint(commit.parents or ()):
            has_known_fate.add(commit.sha)
            if commit.is_mainline:
                commit.is_mainline, commit.has_left = False, True
    return any(each.has_left for each in mainline)
