"""Gives each commit its place in history, `ordered_at`, which is always later than its parents'.

A commit starts at its time, or else at its first measurement. Where that contradicts the parents,
a commit without a time moves back, since it may be much older than its measurement. Otherwise the
child moves forward, as with git's "corrected commit dates".
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from graphlib import CycleError, TopologicalSorter

from benchyard.core.errors import BadInput, quote
from benchyard.core.moments import now
from benchyard.db.tables.commits import Commit
from benchyard.results.commits.graph import CommitGraph, Vertex

# The start of a new ancestor that has no time. It ends up just before its earliest child.
UNPLACED = datetime(9999, 1, 1, tzinfo=UTC)
_STEP = timedelta(microseconds=1)
_SECOND = timedelta(seconds=1)
_ROOM_AFTER_ROOT = timedelta(hours=1)
_MAX_MOVED = 5000


def believed_time(commit: Vertex) -> datetime | None:
    """A commit from the future would stay the latest, and hide all newer ones."""
    return commit.committed_at if commit.committed_at and commit.committed_at <= now() else None


def first_place(graph: CommitGraph, commit: Vertex, is_on_default: bool) -> datetime:
    """Where a new commit that is being measured starts."""
    if not (time := believed_time(commit)):
        return (_place_by_parents(graph, commit) if is_on_default else None) or now()
    parent = _latest_parent(graph, commit)
    if (
        parent
        and time <= parent.ordered_at
        and is_on_default
        and _has_mainline_child(graph, parent)
    ):
        # This is a force-push, and its time is wrong, since it is no later than its parent.
        return graph.load(Commit.is_mainline, limit=1)[0].ordered_at + _STEP
    in_same_second = Commit.ordered_at.between(time, time + _SECOND)
    peers = graph.load(in_same_second, Commit.committed_at == time, limit=1)
    return peers[0].ordered_at + _STEP if peers else time


def move_back_to_parents(graph: CommitGraph, commit: Vertex) -> None:
    """Moves a stored commit whose parents show that it is old, and its descendants with it."""
    if believed_time(commit) or not (place := _place_by_parents(graph, commit)):
        return
    later = graph.load(Commit.ordered_at > commit.ordered_at, limit=_MAX_MOVED, oldest=True)
    commit.ordered_at, moved = place, {commit.sha}
    for each in later:
        if not believed_time(each) and each.parents and moved.issuperset(each.parents):
            each.ordered_at = place + len(moved) * _STEP
            moved.add(each.sha)


def _place_by_parents(graph: CommitGraph, commit: Vertex) -> datetime | None:
    """The place of a commit of the default branch, if it was measured after later ones."""
    is_before_it = Commit.is_mainline & (Commit.ordered_at < commit.ordered_at)
    if (parent := _latest_parent(graph, commit)) and parent.is_mainline:
        # Unless history forks here, the commit comes next, whatever was measured in the meantime.
        is_overtaken = graph.load(is_before_it, Commit.ordered_at > parent.ordered_at, limit=1)
        if is_overtaken and not _has_mainline_child(graph, parent):
            return parent.ordered_at + _STEP
    if commit.parents == []:
        # This is the first commit of all, unless history has one. A shallow clone shows no parents.
        earliest = graph.load(is_before_it, limit=1, oldest=True)
        if earliest and earliest[0].parents is None and _has_mainline_child(graph, earliest[0]):
            return earliest[0].ordered_at - _ROOM_AFTER_ROOT
    return None


def _latest_parent(graph: CommitGraph, commit: Vertex) -> Vertex | None:
    stored = (each for each in graph.parents_of(commit) if each.stored)
    return max(stored, key=lambda each: each.ordered_at, default=None)


def _has_mainline_child(graph: CommitGraph, commit: Vertex) -> bool:
    return bool(graph.children_of(commit, Commit.is_mainline, limit=1))


def put_in_order(graph: CommitGraph) -> None:
    """Moves as few commits as it must. The parents of new and changed commits must be loaded.

    A stored commit that moves may pass relatives that are not loaded. So the stretch of history
    that it crosses is loaded too, until no commit moves beyond it. That also finds every cycle.
    """
    loaded: list[datetime] = []
    while True:
        places = _places(graph.commits)
        crossed = [
            place
            for commit in graph.commits.values()
            if commit.stored and _may_pass_relatives(graph, commit, places[commit.sha])
            for place in (commit.stored.ordered_at, places[commit.sha])
        ]
        if not crossed or (loaded and loaded[0] <= min(crossed) and max(crossed) <= loaded[1]):
            break
        margin = 2 * len(places) * _STEP
        loaded = [min(crossed + loaded) - margin, max(crossed + loaded) + margin]
        graph.load(Commit.ordered_at.between(loaded[0], loaded[1]))
    for sha, place in places.items():
        graph.commits[sha].ordered_at = place


def _may_pass_relatives(graph: CommitGraph, commit: Vertex, place: datetime) -> bool:
    former = (commit.stored or commit).ordered_at
    has_unloaded_parent = any(sha not in graph.commits for sha in commit.parents or ())
    return place > former or (place < former and has_unloaded_parent)


def _places(commits: Mapping[str, Vertex]) -> dict[str, datetime]:
    parents = {
        sha: [each for each in commit.parents or () if each in commits]
        for sha, commit in commits.items()
    }
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        problem = f"the commit {quote(error.args[1][0])} would be its own ancestor"
        raise BadInput.at("git.parents", problem) from None
    places = {sha: commit.ordered_at for sha, commit in commits.items()}
    # A new commit adapts to history, so only a stored one moves its stored ancestors back.
    ceilings: dict[str, datetime] = {}
    for sha in reversed(order):
        if sha in ceilings and not commits[sha].is_placed_by_time:
            places[sha] = min(places[sha], ceilings[sha])
        for parent in parents[sha]:
            if commits[sha].stored or sha in ceilings:
                ceilings[parent] = min(ceilings.get(parent, UNPLACED), places[sha] - _STEP)
            if commits[parent].ordered_at == UNPLACED:
                places[parent] = min(places[parent], places[sha] - _STEP)
    for sha in order:
        places[sha] = max([places[sha], *(places[each] + _STEP for each in parents[sha])])
    return places
