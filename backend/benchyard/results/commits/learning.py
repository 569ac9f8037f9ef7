"""Adds what a request says of commits to those that the project knows."""

from collections.abc import Iterable

from benchyard.core.errors import BadInput, quote
from benchyard.core.git import (
    MAX_ANCESTORS,
    MAX_PARENTS,
    CommitInfo,
    GitInfo,
    is_full_hash,
    is_same_commit,
    may_be_abbreviation,
    normal_commit,
)
from benchyard.results.commits.graph import CommitGraph, Vertex
from benchyard.results.commits.mainline import drop_rewritten, extend_mainline
from benchyard.results.commits.ordering import (
    UNPLACED,
    believed_time,
    first_place,
    move_back_to_parents,
    put_in_order,
)

_MAX_NAMES = 3 * MAX_ANCESTORS


def learn(graph: CommitGraph, git: GitInfo, is_on_default: bool) -> tuple[int, set[int]]:
    """Returns the id of the measured commit, and the ids that `CommitGraph.save` gives."""
    infos = [git, *git.ancestors]
    named = _commits_named(graph, infos)
    head = named[git.commit]
    informed = [named[each.commit] for each in infos if _inform(named[each.commit], each, named)]
    if not head.stored:
        head.ordered_at = first_place(graph, head, is_on_default)
    elif head.is_mainline and head.parents != head.stored.parents:
        move_back_to_parents(graph, head)
    _forget_unreachable(graph, [head, *(each for each in informed if each.stored)])
    if informed or not head.stored:
        put_in_order(graph)
    # Measuring a commit again does not bring it back after a force-push.
    joining = [head] if is_on_default and not (head.is_mainline or head.has_left) else []
    joining += [each for each in informed if each.is_mainline]
    fork = extend_mainline(graph.parents_of, joining)
    moved_ids = graph.save()
    if fork:
        drop_rewritten(graph, fork)
    return head.id, moved_ids | graph.save()


def _commits_named(graph: CommitGraph, infos: Iterable[CommitInfo]) -> dict[str, Vertex]:
    """The commit of each name as it was written. A commit that is not stored yet is made."""
    written = {
        name: normal_commit(name) for each in infos for name in (each.commit, *(each.parents or ()))
    }
    names = dict.fromkeys(written.values())
    if len(names) > _MAX_NAMES:
        problem = f"names {len(names)} commits and parents, and the limit is {_MAX_NAMES}"
        raise BadInput.at("git.ancestors", problem)
    found = graph.find(names)
    full_hashes = list(filter(is_full_hash, names))
    for name in full_hashes:
        if name in found and not is_full_hash(found[name].sha):
            graph.rename(found[name], name)
            graph.save()
    for name in sorted(names, key=len, reverse=True):
        if name in found and is_same_commit(name, found[name].sha):
            continue
        longer = [
            each for each in full_hashes if may_be_abbreviation(name) and each.startswith(name)
        ]
        if len(longer) == 1:
            found[name] = found[longer[0]]
        else:
            found[name] = graph.commits[name] = Vertex(name, UNPLACED)
    return {name: found[normal] for name, normal in written.items()}


def _inform(commit: Vertex, info: CommitInfo, named: dict[str, Vertex]) -> bool:
    """Returns whether anything was new. Parents add up, as a shallow clone may have hidden some."""
    known = commit.parents, commit.committed_at
    if info.parents is not None:
        given = [named[name].sha for name in info.parents]
        commit.parents = list(dict.fromkeys([*(commit.parents or ()), *given]))
        if len(commit.parents) > MAX_PARENTS:
            problem = f"the commit {quote(commit.sha)} would have more than {MAX_PARENTS}"
            raise BadInput.at("git.parents", problem)
    if info.committed_at and not commit.committed_at:
        commit.committed_at = info.committed_at
        # Its measurement and its children show that it is no later than where it stands.
        commit.ordered_at = min(commit.ordered_at, believed_time(commit) or UNPLACED)
    return known != (commit.parents, commit.committed_at)


def _forget_unreachable(graph: CommitGraph, waiting: list[Vertex]) -> None:
    """Drops the new commits that were listed as ancestors, but to which no parents lead."""
    unreached = {sha for sha, commit in graph.commits.items() if not commit.stored}
    unreached -= {each.sha for each in waiting}
    while waiting:
        for sha in unreached.intersection(waiting.pop().parents or ()):
            unreached.remove(sha)
            waiting.append(graph.commits[sha])
    for sha in unreached:
        del graph.commits[sha]
