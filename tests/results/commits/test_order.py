"""Compares the order of commits, and which are on the default branch, with plain oracles."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from benchyard.core.errors import BadInput
from benchyard.core.git import GitInfo
from benchyard.db.scope import set_scope
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.results.commits import rebuilding
from benchyard.results.writing.branches import forget_runs, set_default_branch
from benchyard.results.writing.commits import record_git
from tests.alerts.yard import sqlite_only
from tests.results.histories import items, post

START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture
def session(sessions):
    with sessions() as session:
        set_scope(session, 1)
        yield session


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def minute(number):
    return START + timedelta(minutes=number)


def record(session, **git):
    run = Run(name="run", project_id=1, tags={})
    session.add(run)
    session.flush()
    record_git(session, run, GitInfo(**git))


def stored(session):
    """The rows of all commits by their first seven digits, oldest first."""
    rows = session.execute(Commit.__table__.select().order_by(Commit.ordered_at, Commit.id)).all()
    found = {row.sha[:7]: row for row in rows}
    assert len(found) == len(rows)
    return found


def ancestors(parents, number):
    found = {number}
    while more := {parent for each in found for parent in parents.get(each, ())} - found:
        found |= more
    return found


@sqlite_only
def test_parents_come_first_whatever_times_say_and_only_a_cycle_is_refused(session):
    refused = 0
    for seed in range(12):
        draws, known = random.Random(seed), {}

        def spelt(number, draws=draws):
            return draws.choice([sha(number), sha(number).upper(), sha(number)[:7]])

        for number in draws.choices(range(12), k=16):
            choices = range(12) if draws.random() < 0.2 else range(number)
            parents = draws.sample(choices, min(len(choices), draws.choice([1, 1, 2])))
            time = draws.choice([None, None, minute(0), minute(draws.randrange(9)), minute(1e8)])
            git = {"commit": spelt(number), "parents": list(map(spelt, parents))}
            git |= {"committed_at": time, "branch": draws.choice([None, "main", "other"])}
            if any(number in ancestors(known, parent) for parent in parents):
                with pytest.raises(BadInput, match=r"^git\.parents"), session.begin_nested():
                    record(session, **git)
                refused += 1
                continue
            record(session, **git)
            known.setdefault(number, set()).update(parents)
            rows = stored(session)
            for child, its_parents in known.items():
                row, expected = rows[sha(child)[:7]], [rows[sha(n)[:7]] for n in its_parents]
                assert sorted(row.parents) == sorted(each.sha for each in expected), seed
                assert all(each.ordered_at < row.ordered_at for each in expected), seed
        session.execute(sa.delete(Run))
        session.execute(sa.delete(Commit))
    assert refused > 10


@sqlite_only
@pytest.mark.parametrize("given", ["times", "parents", "both"])
def test_old_commits_find_their_place_in_any_order_of_arrival(session, given):
    for seed in range(4):
        draws = random.Random(seed)
        # Each old stretch begins at the first commit, or right after a commit that is known.
        recent, old = [10, 20, 21, 22], [0, 1, 2, 3, 11, 12, 13]
        numbers = recent + draws.sample(old, len(old)) + [23, 30]
        for number in numbers:
            parents = [sha(number - 1)][:number] if given != "times" else None
            time = minute(number) if given != "parents" else None
            record(session, commit=sha(number), parents=parents, committed_at=time)
        expected = [sha(number)[:7] for number in sorted(numbers)]
        assert [name for name in stored(session) if name in expected] == expected, seed
        assert all(row.is_mainline for row in stored(session).values())
        session.rollback()


@sqlite_only
@pytest.mark.parametrize("times", ["unknown", "true", "backdated"])
def test_the_default_branch_holds_the_ancestors_of_its_tip(session, times):
    for seed in range(3):
        draws, parents, tip = random.Random(seed), {0: []}, 0
        record(session, commit=sha(0), parents=[], branch="main")
        for number in range(1, 20):
            action = draws.choice(["push", "push", "force", "branch", "merge"])
            base = draws.choice(sorted(ancestors(parents, tip)))
            parents[number] = [base if action in ("force", "branch") else tip]
            parents[number] += [draws.randrange(number)] * (action == "merge")
            time = {"unknown": None, "true": minute(number), "backdated": minute(-number)}[times]
            git = {"parents": list(map(sha, parents[number])), "committed_at": time}
            record(session, commit=sha(number), branch="x" if action == "branch" else "main", **git)
            tip = tip if action == "branch" else number
            mainline = {row.sha for row in stored(session).values() if row.is_mainline}
            assert mainline == set(map(sha, ancestors(parents, tip))), (seed, number)
        forget_runs(session)  # Derives them afresh.
        assert {row.sha for row in stored(session).values() if row.is_mainline} == mainline
        session.rollback()


@sqlite_only
def test_two_repositories_in_one_project_do_not_push_each_other_out(session):
    for number in range(2, 10):
        record(session, commit=sha(number), parents=[sha(number - 2)], committed_at=minute(number))
    assert all(row.is_mainline for row in stored(session).values())


def test_a_new_default_branch_reaches_commits_beyond_the_first_page(session, monkeypatch):
    monkeypatch.setattr(rebuilding, "MAX_REWRITTEN", 3)
    parents = {"a": [], "gone": ["a"], "b": ["a"], "c": ["b"], "d": ["c"], "x": ["b"], "y": ["x"]}
    for name, its_parents in parents.items():
        record(session, commit=name, parents=its_parents, branch="dev" if name in "xy" else "main")
    for branch, expected in (("dev", "abxy"), ("main", "abcd")):
        set_default_branch(session, branch)
        assert [name for name, row in stored(session).items() if row.is_mainline] == list(expected)


def test_a_long_history_needs_no_recursion_and_no_query_for_each_commit(session, engine):
    def push(top, count):
        infos = [{"commit": sha(n), "parents": [sha(n - 1)]} for n in range(top, top - count, -1)]
        statements.clear()
        record(session, **infos[0], ancestors=infos[1:], committed_at=minute(top))
        return len(statements)

    statements = []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    push(1, 1)
    usual = push(2, 1)
    push(700, 700)
    push(1400, 700)
    assert push(1401, 1) == usual <= 10
    assert push(1403, 200) <= usual
    with pytest.raises(BadInput, match=r"^git\.parents"):
        record(session, commit=sha(0), parents=[sha(1403)])


def test_requests_that_race_share_one_commit_and_cannot_close_a_cycle(api, sessions):
    def send(commit, parent):
        git, results = {"commit": commit, "parents": [parent]}, [{"name": "s", "samples": [1]}]
        return api.post("/results", json={"hardware": "CI", "git": git, "results": results})

    post(api, 1, "s", commit="a")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, "bbxy", "aayx"))
    assert sorted(reply.status_code for reply in replies) == [201, 201, 201, 422]
    assert "git.parents" in max(replies, key=lambda reply: reply.status_code).text
    assert len(items(api, "/runs")) == len(items(api, "/results")) == 4
    with sessions() as session:
        assert sorted(stored(session)) == list("abxy")
