"""A slowdown of a repository's series is paired, bisected and profiled without being asked."""

import math

import pytest
from typer.testing import CliRunner

from benchyard.alerts.bisecting import MAX_BISECTIONS_PER_NODE
from benchyard.cli import main
from benchyard.core import units
from benchyard.core.moments import now
from tests.alerts.yard import WATCH_PAUSE, Yard, sqlite_only
from tests.imports.helpers import other_server, send
from tests.support.api import ADMIN_TOKEN, SimulatedNode
from tests.support.repo_jobs import URL, report_repo, result, revision, sha

SENTENCE = "Commit 0808080 made `sort` 30.0% slower; `partition` grew most."
MEMORY = "sort (peak memory)"


class Story:
    """A node that measures made-up commits. `slowed` gives each benchmark's slow commits."""

    def __init__(self, yard, node):
        self.yard, self.api, self.node = yard, yard.api, node
        self.slowed, self.machine = {"sort": range(8, 99), "parse": ()}, 1

    def cost(self, name, number):
        return (1.3 if name == "sort" else 1.2) if number in self.slowed[name] else 1

    def submit(self, rev):
        reply = self.api.post("/repos/runs", json={"repo": "lib", "kind": "measure", "rev": rev})
        assert reply.is_success, reply.text
        return reply.json()["id"]

    def measure(self, claimed):
        task = claimed["repo"]["task"]
        number, results = int(task["rev"][:2], 16), []
        for name in self.slowed:
            value = self.cost(name, number)
            if name == MEMORY:
                size = {"metric": units.MEMORY.metric, "value": 1e6 * value, "seconds": {}}
                results.append(result(name, 1) | size)
            elif name in (task["benchmarks"] or self.slowed):
                results.append(result(name, self.yard._jittered(value * self.machine)))
        results = [each | {"environment": {"kernel": "6.1"}} for each in results]
        found = {"revision": revision(number), "results": results}
        report_repo(self.node, claimed, at=self.yard.clock, measured=found)

    def history(self, *numbers):
        for number in numbers or (1, 2, 3, 4, 5, 6, 10):
            self.yard.clock += self.yard.NIGHT
            run_id = self.submit(sha(number))
            self.measure(self.node.claim())
        self.yard.analyse()
        return run_id

    def rerun(self):
        while claimed := self.yard._claim_early(self.node):
            self.yard.clock += WATCH_PAUSE
            self.measure(claimed)
        self.yard.analyse()

    def paired(self, task, a, b, rounds=4, runs_new_benchmarks=False):
        cases = []
        for name in task["benchmarks"]:
            ratio = self.cost(name, b if runs_new_benchmarks else a) / self.cost(name, b)
            logs = [math.log(ratio) + (-1) ** n / 1000 for n in range(rounds)]
            made_up = [{"a": 1, "b": 1 / ratio, "log_speedup": x, "samples": 9} for x in logs]
            cases.append({"results": [{"name": name, "metric": "seconds", "rounds": made_up}]})
        sides = {"a": revision(a), "b": revision(b)}
        found = {"revisions": sides, "limits": task["limits"], "progress": {"cases": cases}}
        return found | {"has_other_benchmarks": runs_new_benchmarks}

    def answer(self, outcome="found", commit=8, sentence=SENTENCE, **how):
        """Reports the next job, which is a bisection or a pair. Returns its task."""
        claimed = self.node.claim()
        task = claimed["repo"]["task"]
        benchmark = task["benchmarks"][-1]
        whole = self.paired(task, *(int(task[end][:2], 16) for end in ("base", "rev")), **how)
        found = {"outcome": outcome, "sentence": sentence, "benchmark": benchmark, "whole": whole}
        if outcome == "found":
            grown = {"function": "partition", "a": 0.2, "b": 0.5, "is_clear": True}
            stacks = [{"frames": ["main", "partition"], "a": 0.2, "b": 0.5}]
            profile = {"benchmark": benchmark, "functions": [grown], "stacks": stacks}
            culprit = self.paired(task, commit - 1, commit) | {"profiles": [profile]}
            found |= {"first_slow": sha(commit), "candidates": [revision(commit)]}
            found |= {"culprit": culprit}
        answer = {"paired": whole} if task["kind"] == "pair" else {"bisection": found}
        report_repo(self.node, claimed, **answer)
        self.yard.analyse()
        return task


@pytest.fixture
def story(app, api, yard):
    assert api.post("/repos", json={"name": "lib", "url": URL}).is_success
    return Story(yard, SimulatedNode(app, allowed_repos=[URL]))


@sqlite_only
def test_an_alert_ends_with_the_commit_and_the_function_everywhere(
    story, yard, api, pages, served, receiver, tmp_path
):
    api.post("/webhooks", json={"url": receiver.url, "format": "slack"})
    story.history()
    assert "A bisection will confirm" in yard.alerts()[0]["outlook"]
    task = story.answer()
    asked = [task[key] for key in ("kind", "base", "rev", "benchmarks", "profile")]
    assert (asked, story.node.claim()) == (["bisect", sha(6), sha(10), ["sort"], True], None)
    [alert] = yard.alerts(state="confirmed")
    assert (alert["title"] + ".", alert["control"]["cause"]) == (SENTENCE, "software")

    yard.send()
    [(_, message)] = receiver.received
    access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    for text in (message, CliRunner().invoke(main.app, "alerts show 1", env=access).stdout):
        assert "grew most" in text
        assert f"https://example.org/acme/sort/commit/{sha(8)}" in text
    page = pages.get("/alerts/1").text
    assert "<code>partition</code> grew most" in page
    assert "flame-graph" in page

    other = other_server(tmp_path / "other")
    send(other, api.get("/exports?format=jsonl").text)
    there = Yard(other, other.app.state.sessions)
    there.analyse()
    [copy] = there.alerts(state="confirmed")
    assert (copy["title"], copy["control"]["pair"]) == (alert["title"], alert["control"]["pair"])


def test_series_that_slowed_at_once_get_one_alert_for_each_commit(story, yard):
    story.slowed |= {"parse": range(8, 99), "hash": range(9, 99), "steady": ()}
    story.history()
    assert story.answer()["benchmarks"] == ["hash", "parse", "sort"]
    task = story.answer()
    assert (task["kind"], task["base"], task["rev"]) == ("pair", sha(7), sha(8))
    assert story.answer("found", 9, "Commit 9 slowed hash.")["benchmarks"] == ["hash"]
    second, first = yard.alerts(state="confirmed")
    assert (first["title"], second["title"]) == (
        f"{SENTENCE[:-1]} (1 more series changed)",
        "Commit 9 slowed hash",
    )
    assert "It also slowed parse" in first["changes"][1]["control"]["text"]
    assert (bool(second["announced_at"]), story.node.claim()) == (True, None)


@sqlite_only
def test_no_difference_means_the_machine_whose_reruns_measure_only_the_suspects(story, yard):
    story.history(1, 2, 3, 4, 5, 6)
    story.slowed, story.machine = {"sort": ()}, 1.3
    story.history(7)
    story.answer("not slower")
    assert [(each["kind"], each["state"]) for each in yard.alerts()] == [("node", "suspected")]
    rerun = story.api.get(f"/runs/{yard.alerts()[0]['largest']['rerun_id']}/repo").json()["task"]
    assert (rerun["kind"], rerun["rev"], rerun["benchmarks"]) == ("measure", sha(7), ["sort"])
    story.rerun()
    assert [(each["kind"], each["state"]) for each in yard.alerts()] == [("node", "confirmed")]


@sqlite_only
def test_the_same_commit_being_slower_is_a_node_alert(story, yard):
    story.history(*[1] * 6)
    story.machine = 1.3
    story.history(1)
    assert [each["control"]["evidence"] for each in yard.alerts()] == ["same_software"]
    assert story.node.claim() is None


@pytest.mark.parametrize("outcome", ["spread", "skipped"])
@sqlite_only
def test_a_slowdown_without_one_commit_is_confirmed_too(story, yard, outcome):
    story.history()
    story.answer(outcome, sentence="It is one\nof several.")
    [alert] = yard.alerts(state="confirmed")
    assert alert["control"]["text"] == "It is one of several."


@pytest.mark.parametrize("problem", ["was inconclusive", "more work", "No compiler", "peak memory"])
@sqlite_only
def test_reruns_decide_what_a_pair_cannot(story, yard, problem):
    if problem == "peak memory":
        story.slowed = {"sort": (), MEMORY: range(8, 99)}
    story.history()
    if problem == "was inconclusive":
        story.answer("inconclusive", rounds=1)
    elif problem == "more work":
        story.answer("not slower", runs_new_benchmarks=True)
    elif problem == "No compiler":
        report_repo(story.node, story.node.claim(), failure="No compiler")
        yard.analyse()
    story.rerun()
    [alert] = yard.alerts(kind="regression", state="confirmed")
    assert problem in alert["control"]["text"]


@sqlite_only
def test_later_results_decide_for_a_removed_repository(story, yard, api):
    story.history()
    assert api.delete("/repos/lib").is_success
    yard.analyse()
    [alert] = yard.alerts(state="suspected")
    assert (alert["outlook"], story.node.claim()) == (
        "The next results will confirm or clear it.",
        None,
    )


@sqlite_only
def test_a_backfill_is_bisected_at_its_end_a_few_at_a_time_and_not_where_it_recovered(story, yard):
    yard.clock = now()
    story.slowed = {"sort": range(6, 8), "a": range(11, 99), "b": range(12, 99), "c": (13,)}
    story.submit(f"{sha(0)}..{sha(13)}")
    report_repo(story.node, story.node.claim(), listed=list(map(revision, range(1, 14))))
    for number in range(1, 14):
        claimed = story.node.claim()
        assert claimed["repo"]["task"]["kind"] == "measure"
        story.measure(claimed)
        if number in (6, 11, 13):
            yard.analyse()
    queued = story.api.get("/jobs", params={"state": "queued"}).json()["items"]
    assert len(queued) == MAX_BISECTIONS_PER_NODE

    yard.triage(yard.alerts()[0]["id"], state="expected")
    yard.analyse()
    closed = yard.alerts()[0]["largest"]["series"].split()[-1]
    tasks = [story.answer("spread")["benchmarks"] for _ in range(2)]
    assert sorted([[closed], *tasks]) == [["a"], ["b"], ["c"]]
    assert story.node.claim() is None


@sqlite_only
def test_an_inconclusive_check_of_a_revision_pairs_it_with_its_baseline(story, yard, api):
    run_id = story.history(6, 10)
    [step] = yard.check(run_id)["next_steps"]
    assert step["command"].startswith("benchyard check --repo lib --base 0606060 --rev 0a0a0a0")
    api.post(f"/checks/{run_id}/measure")
    story.answer()
    assert [each["verdict"] for each in yard.check(run_id)["results"]] == ["regression", "pass"]
