"""Checks of commits and branches. Each value is a time in seconds."""

import json
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from tests.support.processes import ROOT


class Repository:
    def __init__(self, api):
        self.api, self.commits = api, {}
        self._noise = cycle([1.002, 0.997, 1.001, 0.999, 1.003, 0.998, 1.0])

    def commit(self, name, *parents):
        moment = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=len(self.commits))
        self.commits[name] = {
            "commit": name,
            "parents": parents,
            "committed_at": moment.isoformat(),
        }
        return name

    def _ancestors(self, name):
        found, waiting = {}, list(self.commits[name]["parents"])
        while waiting:
            if (each := waiting.pop()) not in found:
                found[each] = self.commits[each]
                waiting += found[each]["parents"]
        return list(found.values())

    def measure(self, name, branch, value=1, is_shallow=False, **others):
        git = self.commits[name] | {"branch": branch}
        git["ancestors"] = [] if is_shallow else self._ancestors(name)
        results = [
            {"name": key, "samples": [each * next(self._noise)]}
            for key, each in ({"sort": value} | others).items()
            if each
        ]
        reply = self.api.post("/results", json={"hardware": "CI", "git": git, "results": results})
        assert reply.is_success, reply.text
        return reply.json()["run_id"]

    def extend_main(self, values, **others):
        """A value of None leaves a commit unmeasured. Returns the last run's id."""
        for value in values:
            number = sum(name.startswith("m") for name in self.commits)
            name = self.commit(f"m{number}", *[f"m{number - 1}"] * bool(number))
            run = value and self.measure(name, "main", value, **others)
        return run

    def check(self, run, **options):
        reply = self.api.get(f"/checks/{run}", params=options)
        assert reply.is_success, reply.text
        return reply.json()

    def outcome(self, run, **options):
        found = self.check(run, **options)
        return found["verdict"], found["baseline_kind"], found["baseline_commit"]["sha"]

    def branch_outcome(self, name, *parents, value=1, **options):
        return self.outcome(self.measure(self.commit(name, *parents), "fix", value, **options))


@pytest.fixture
def repo(api):
    return Repository(api)


def test_a_branch_answers_only_for_what_changed_since_its_merge_base(repo, either_database):
    # Main gets slower at m6, which nobody accepts, and faster at m7. Nobody measures m8.
    repo.extend_main([1] * 6 + [1.3, 0.7, None, 2])
    outcome = repo.branch_outcome
    assert outcome("innocent", "m5") == ("pass", "merge base", "m5")
    assert outcome("heir", "m6", value=1.3) == ("pass", "merge base", "m6")
    assert repo.outcome(repo.measure("m6", "release", 1.3)) == ("pass", "merge base", "m6")
    assert outcome("undoing", "m7") == ("regression", "merge base", "m7")

    tip = repo.measure(repo.commit("a2", repo.commit("a1", "m5")), "a", 1.3)
    assert repo.outcome(tip) == ("regression", "merge base", "m5")
    assert outcome("a3", "a2", "m6", value=1.3) == (
        "pass",
        "merge base",
        "m6",
    )  # Main is merged in.
    assert outcome("rebased", "m9", value=2) == ("pass", "merge base", "m9")

    stacked = repo.measure(repo.commit("b1", "a2"), "b", 1.3)
    repo.measure(repo.commit("a4", "a2"), "a", 0.5)
    assert repo.outcome(stacked) == repo.outcome(stacked, baseline="main") == repo.outcome(tip)
    assert repo.outcome(stacked, baseline="a") == ("pass", "run", "a2")
    assert repo.outcome(stacked, baseline="m6") == ("pass", "run", "m6")
    assert repo.outcome(stacked, baseline="branch=a") == ("regression", "run", "a4")

    found = repo.check(repo.measure(repo.commit("gap", "m8"), "gap", 0.7))
    assert (found["verdict"], found["merge_base"]["sha"]) == ("pass", "m8")
    assert (
        "on `gap` at `gap` against its nearest measured ancestor `m7` on `main`"
        in found["markdown"]
    )
    assert "Its merge base `m8` has no results" in found["markdown"]

    before = repo.check(tip)
    repo.measure(repo.commit("merged", "m9", "a2"), "main", 2.6)
    assert repo.outcome(tip)[::2] == ("regression", "m5")
    assert repo.check(tip)["results"] == before["results"]
    compared = repo.api.get("/comparisons", params={"run": tip}).json()
    assert compared["baseline"] == "6"  # The run of m5.


def test_a_step_that_hides_in_the_noise_of_main_is_not_blamed_on_a_branch(repo):
    repo.extend_main([1, 1.01, 0.99, 1.02, 0.98, 1, 1.01, 0.99, 1.02, 1.05])
    assert repo.branch_outcome("near", "m9", value=1.095)[0] == "inconclusive"
    assert repo.branch_outcome("far", "m9", value=1.13)[0] == "regression"


def test_githubs_merge_commit_is_checked_from_a_shallow_clone(repo):
    repo.extend_main([1] * 6)
    repo.measure(repo.commit("head", "m5"), "fix", is_shallow=True)
    repo.commit("unseen", "m5")
    repo.extend_main([1.3, 1.6, None], is_shallow=True)
    outcome = repo.branch_outcome
    assert outcome("g1", "m6", "unseen", value=1.3, is_shallow=True) == ("pass", "merge base", "m6")
    # The tip of main is not known yet, but it is newer than the commit from which the head forked.
    assert outcome("g2", "m8", "head", value=1.6, is_shallow=True) == (
        "pass",
        "default branch",
        "m7",
    )


def test_series_that_the_merge_base_lacks_and_links_to_commits(repo, api, pages):
    repo.extend_main([1] * 4, rare=2)
    repo.extend_main([1])
    repo.extend_main([1], rare=4, new=1)
    address = "https://example.org/acme/sort"
    assert api.patch("/projects/default", json={"repository_url": address}).is_success
    run = repo.measure(repo.commit("f", "m4"), "<b>|`x", rare=4, new=1)
    found = repo.check(run)
    assert [
        (r["case"].split()[0], r["verdict"], r["baseline_commit"]) for r in found["results"]
    ] == [
        ("rare", "regression", "m3"),
        ("new", "new", None),
        ("sort", "pass", "m4"),
    ]
    assert "earlier results stand in" in found["results"][0]["reason"]
    assert f"`<b>¦'x` at [`f`]({address}/commit/f) against" in found["markdown"]
    assert f"its merge base [`m4`]({address}/commit/m4)" in found["markdown"]
    assert "merge the branch" in found["advice"]
    page = pages.get("/checks", params={"run": run}).text
    assert f'href="{address}/commit/m4"' in page
    assert "<b>|" not in page


def test_a_branch_may_add_a_benchmark_but_not_hide_a_slowdown_behind_a_rename(repo):
    repo.extend_main([1] * 4, parse=1)
    added = repo.check(repo.measure(repo.commit("a", "m3"), "add", parse=1, merge=1))
    assert (added["verdict"], added["counts"]) == ("pass", {"new": 1, "pass": 2})
    renamed = repo.check(repo.measure(repo.commit("r", "m3"), "rename", parse_v2=2))
    assert (renamed["verdict"], renamed["counts"]) == (
        "inconclusive",
        {"inconclusive": 1, "pass": 1},
    )


def test_a_commit_of_main_is_compared_with_the_commits_before_it(repo, either_database):
    repo.extend_main([1.5] * 4 + [None, None] + [1] * 9)
    assert repo.outcome(repo.measure("m4", "main", 1.5)) == ("pass", "earlier commits", "m3")
    late = repo.measure("m5", "main", 1.5)
    assert repo.outcome(late, baseline="branch=main") == ("pass", "run", "m4")

    # Forty runs of one commit are one point, and do not push the others out of the history.
    repo.extend_main([None])
    results = [
        {"name": "sort", "samples": [1.03], "measured_at": f"2025-01-01T00:{n:02}:00Z"}
        for n in range(40)
    ]
    git = repo.commits["m15"] | {"branch": "main"}
    assert repo.api.post(
        "/results", json={"hardware": "CI", "git": git, "results": results}
    ).is_success
    found = repo.check(repo.extend_main([1.3]))
    assert found["results"][0]["baseline"] == pytest.approx(1.003, abs=0.002)
    retries = [repo.measure("m16", "main", 1.3) for _ in range(7)]
    assert {repo.outcome(run) for run in retries} == {("regression", "earlier commits", "m15")}
    assert repo.outcome(retries[-1], baseline="branch=main") == ("regression", "run", "m15")
    assert repo.check(repo.measure("m16", "main"))["verdict"] == "pass"
    nightly = {"hardware": "CI", "run": "nightly", "results": [{"name": "sort", "samples": [1]}]}
    found = repo.check(repo.api.post("/results", json=nightly).json()["run_id"])
    assert "(`nightly`) against its history," in found["markdown"]


def test_without_parents_a_branch_meets_main_as_it_was_at_its_commit(api, get):
    def post(branch, commit, value):
        tags, results = {"branch": branch, "commit": commit}, [{"name": "sort", "samples": [value]}]
        batch = {"hardware": "CI", "tags": tags | {"suite": "quick"}, "results": results}
        return api.post("/results", json=batch).json()["run_id"]

    for number, value in enumerate([1, 1.02, 0.98, 1.01, 0.99, 1, 1.02, 0.98]):
        last = post("main", f"m{number}", value)
    post("fix", "slow", 1.12)
    other = post("other", "fine", 1)
    assert get(f"/checks/{other}", baseline="suite=quick")["baseline_id"] == last
    post("main", "m8", 1.12)
    found = get(f"/checks/{post('fix', 'slow', 1.12)}")
    assert (found["verdict"], found["baseline_commit"]["sha"]) == ("regression", "m7")
    assert "Its merge base is unknown" in found["markdown"]
    # This value would pass by itself, but after two failures it may be only a lucky retry.
    assert get(f"/checks/{post('other', 'new', 1.12 * 1.045)}")["verdict"] == "pass"
    assert get(f"/checks/{post('fix', 'slow', 1.045)}")["verdict"] == "inconclusive"


def test_the_reported_stories_come_out_right(api, get):
    def runs_of(name):
        if not (path := ROOT.parent / f"shared/data/reports/{name}.jsonl").is_file():
            pytest.skip("the reported stories are not beside this checkout")
        batches = list(map(json.loads, path.read_text().splitlines()))
        for batch in batches:  # The stories share a project, and the names of their commits.
            batch["tags"]["commit"] = f"{name}-{batch['tags']['commit']}"
            if name == "backfill":
                moment = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(
                    int(batch["tags"]["commit"][-3:])
                )
                batch["git"] = batch["tags"] | {"committed_at": moment.isoformat()}
        return [api.post("/results", json=batch).json()["run_id"] for batch in batches]

    def verdicts(runs):
        return [get(f"/checks/{run}")["verdict"] for run in runs]

    assert verdicts(runs_of("branch-beside-main")[19:]) == ["pass"] + ["regression"] * 9
    assert verdicts(runs_of("retried-commit")[20:]) == ["regression"] * 7
    assert verdicts(runs_of("backfill")[19:]) == ["pass"] + ["inconclusive"] * 3 + ["pass"] * 5
    *_, before, after = runs_of("renamed")
    assert verdicts([after]) == ["inconclusive"]
    old, new = (get(f"/checks/{run}")["results"][0]["series_id"] for run in (before, after))
    assert api.post(f"/series/{old}/join", json={"to_id": new}).is_success
    assert verdicts([after]) == ["regression"]
    assert get(f"/checks/{after}", baseline=before)["counts"] == {"regression": 1}
    assert get("/comparisons", run=after)["shared"] == 1
