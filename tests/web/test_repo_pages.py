"""A repository's pages, from registering it to the answers of its jobs."""

import html
import math
import re

import pytest

from benchyard.core.repo_tasks import RepoTask
from tests.support.api import SimulatedNode
from tests.support.repo_jobs import URL, measured, report_repo, result, revision, sha

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
MARKUP = "<img src=x onerror=alert(1)>"
PROFILE = {
    "benchmark": "sort",
    "functions": [{"function": f"partition{MARKUP}", "a": 0.4, "b": 0.65, "is_clear": True}],
    "stacks": [{"frames": ["main", f"partition{MARKUP}"], "a": 0.4, "b": 0.65}],
}


@pytest.fixture
def node(app, api):
    assert api.post("/repos", json={"name": "sort", "url": URL}).is_success
    return SimulatedNode(app, allowed_repos=[URL])


def words(page):
    """The page's text. No user's text may have become markup."""
    assert MARKUP not in page.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


def version(page):
    return re.search(r'data-version="(\w*)"', page.text)[1]


def paired(rounds, threshold=0.02, **rest):
    """Commit 2 takes 1.25 times as long as commit 1."""
    logs = [math.log(0.8) + 0.001 * (-1) ** number for number in range(rounds)]
    made_up = [{"a": 1, "b": 1.25, "log_speedup": log, "samples": 9} for log in logs]
    case = {"results": [{"name": "sort", "metric": "seconds", "rounds": made_up}]}
    return rest | {
        "revisions": {"a": revision(1), "b": revision(2) | {"subject": MARKUP}},
        "limits": {"threshold": threshold},
        "progress": {"seconds": rounds, "cases": [case]},
    }


def test_an_admin_registers_a_repository_and_learns_how_a_node_allows_it(app, pages):
    refused = pages.post("/repos", data={"name": "sort", "url": "--upload-pack=x"})
    assert (refused.status_code, 'value="--upload-pack=x"' in refused.text) == (422, True)
    assert "No repository is registered" in words(refused)

    node = SimulatedNode(app)
    for _click in range(2):
        page = pages.post("/repos", data={"name": "sort", "url": URL})
        assert f"--allow-repo {URL}" in words(page)
    node.register(allowed_repos=[URL])
    assert f"sort {URL} alpha" in words(pages.get("/repos"))
    assert "/srv/sort" in words(pages.post("/repos/sort", data={"url": "/srv/sort"}))
    assert "No repository is registered" in words(pages.post("/repos/sort/delete"))


def test_a_range_leads_to_each_commits_results_or_to_its_builds_log(api, node, pages):
    form = {
        "action": "measure",
        "rev": "..main",
        "benchmarks": "sort*\r\nfind",
        "form_id": "1" * 32,
    }
    refused = pages.post("/repos/sort/runs", data=form)
    assert re.search(r'id="rev-help">\s*<p class="error"[^>]*>a range looks like', refused.text)
    assert (refused.status_code, ">sort*\r\nfind</textarea>" in refused.text) == (422, True)
    for _click in range(2):
        page = pages.post("/repos/sort/runs", data=form | {"rev": "v1..main"})
        assert page.url.path == "/runs/1"

    listing = node.claim()
    assert listing["repo"]["task"]["benchmarks"] == ["sort*", "find"]
    report_repo(node, listing, listed=[revision(1) | {"subject": MARKUP}, revision(2)])
    waiting = pages.get("/runs/1")
    assert "2 of 2 commits are still to be measured" in words(waiting)
    assert pages.get("/runs/1", params={"seen": version(waiting)}).status_code == 204
    report_repo(node, node.claim(), measured=measured(1, sort=0.25))
    halfway = pages.get("/runs/1", params={"seen": version(waiting)})
    assert "sort on alpha measures 250 ms. 1 of 2 commits is still" in words(halfway)
    report_repo(node, node.claim(), failure="The build failed.", log=f"sort.c:3: {MARKUP}")
    assert version(pages.get("/runs/1")) == ""

    for kind in ("runs", "jobs"):
        assert "sort 250 ms" in words(pages.get(f"/{kind}/2"))
        assert f"The build failed. Log sort.c:3: {MARKUP}" in words(pages.get(f"/{kind}/3"))
    assert "0.25" in pages.get("/runs/2/results.csv").text
    for path in ("/series", "/series/1", "/repos/sort", "/runs?repo=sort", f"/nodes/{node.id}"):
        assert "sort" in words(pages.get(path)), path
    excluded = pages.post("/jobs/2/exclusion", data={"is_excluded": "true"})
    assert re.search("Restore all .* sort excluded 250 ms", words(excluded))


def measure_range(node, pages, seconds):
    """Commits 1, 2 and so on, at which `sort` takes these times and `find` takes 2 s."""
    page = pages.post("/repos/sort/runs", data={"action": "measure", "rev": "v1..main"})
    report_repo(node, node.claim(), listed=[revision(n + 1) for n in range(len(seconds))])
    for number, each in enumerate(seconds, 1):
        if claimed := node.claim():
            report_repo(node, claimed, measured=measured(number, find=2, sort=each))
    return pages.get(page.url.path)


def test_a_range_says_what_changed_most_also_when_it_is_submitted_again(node, pages):
    finding = (
        "sort on alpha became 8.0× slower across this range, from 250 ms to 2 s. "
        "The largest step shows at commit 0202020 : 7.6× slower."
    )
    for _submission in range(2):
        page = measure_range(node, pages, [0.25, 1.9, 2])
        assert finding in words(page)
        assert "0202020 1.9 s 7.6× slower run 3" in words(page)
        assert page.text.count('class="sparkline"') == 2
        assert "sort" in words(pages.get(re.search(r'href="(/series/\d+)', page.text)[1]))
        assert f"sort from v1 to main : {finding}" in words(pages.get("/repos/sort"))
    assert "alpha, find measures 2 s and sort measures 250 ms." in words(pages.get("/runs/2"))


@pytest.mark.parametrize(
    ("seconds", "finding"),
    [
        ([1, 1.02], "This range shows no clear change. sort on alpha went from 1 s to 1.02 s."),
        ([1, 3, 1], "sort on alpha became 3.0× slower at commit 0202020 , but ends this range"),
        ([1, 0.5], "sort on alpha became 2.0× faster across this range"),
        ([], "This range has no commits."),
    ],
)
def test_a_ranges_sentence_tells_a_change_from_noise(node, pages, seconds, finding):
    assert finding in words(measure_range(node, pages, seconds))


def test_a_range_counts_the_change_from_the_commit_before_it(node, pages):
    pages.post("/repos/sort/runs", data={"action": "measure"})
    report_repo(node, node.claim(), measured=measured(0, sort=1) | {"revision": revision(0, 9)})
    assert "sort on alpha became 4.0× slower" in words(measure_range(node, pages, [4]))


def test_a_check_names_its_worst_benchmark_on_its_page_and_on_the_repositorys(node, pages):
    pages.post("/repos/sort/runs", data={"action": "check", "base": "main", "rev": "pr"})
    found = paired(6)
    steady = [{"a": 1, "b": 1, "log_speedup": 1e-4 * (-1) ** n, "samples": 9} for n in range(6)]
    case = {"results": [{"name": MARKUP, "metric": "seconds", "rounds": steady}]}
    found["progress"]["cases"].insert(0, case)
    report_repo(node, node.claim(), paired=found)
    sentence = r"sort is 25\S*% slower in 0202020 than in 0101010\. The other result is unchanged\."
    for path in ("/runs/1", "/repos/sort"):
        assert re.search(sentence, words(pages.get(path)))
    listed = words(pages.get("/repos/sort")).partition("Latest runs")[2]
    assert re.search(r"regression sort is 25\S*% slower", listed)
    assert "succeeded" not in listed


def test_a_revision_on_every_node_shows_each_nodes_figure(app, node, pages):
    other = SimulatedNode(app, hostname="beta", allowed_repos=[URL])
    pages.post("/repos/sort/runs", data={"action": "measure", "on": "all"})
    for each, seconds in ((node, 0.25), (other, 0.5)):
        report_repo(each, each.claim(), measured=measured(1, sort=seconds))
    assert re.search("250 ms median alpha .* 500 ms median beta", words(pages.get("/runs/1")))


def test_a_revisions_samples_come_as_csv(node, pages):
    pages.post("/repos/sort/runs", data={"action": "measure"})
    sampled = result("sort", 0.25, samples=[{"values": [0.25, 0.5]}])
    report_repo(node, node.claim(), measured={"revision": revision(1), "results": [sampled]})
    rows = pages.get("/jobs/1/samples.csv").text.splitlines()
    assert rows[1:] == ["sort,1,1,0.25,True,False", "sort,1,2,0.5,True,False"]


def test_a_check_narrows_while_it_runs_and_leads_to_a_bisection_with_its_profile(api, node, pages):
    form = {"action": "check", "base": "main", "rev": "pr", "threshold": "5 %", "time": "30"}
    pages.post("/repos/sort/runs", data=form)
    claimed = node.claim()
    assert claimed["repo"]["task"]["limits"] == {"threshold": 0.05, "seconds": 30, "rounds": None}
    seen = ""
    for rounds in (2, 3):
        node.renew(claimed, paired=paired(rounds, 0.05))
        page = pages.get("/jobs/1", params={"seen": seen or "0"})
        assert re.search(rf"Round {rounds}: so far, B is (between|25\S*% slower)", words(page))
        seen = version(page)
    report_repo(node, claimed, paired=paired(6, 0.05))
    page = pages.get("/runs/1")
    assert re.search(r"regression 0202020 is 25\S*% slower \(.*\) than 0101010", words(page))

    link = html.unescape(re.search(r'href="([^"]+)">Find the first slow', page.text)[1])
    assert f'value="{sha(2)}"' in pages.get(link).text
    pages.post("/repos/sort/runs", data={"action": "bisect", "base": sha(0), "profile": "true"})
    claimed = node.claim()
    assert RepoTask(**claimed["repo"]["task"]) == RepoTask(kind="bisect", base=sha(0), profile=True)
    found = {"outcome": "found", "sentence": f"It made `{MARKUP}` slower.", "first_slow": sha(2)}
    found["steps"] = [{"revision": revision(2), "baseline": sha(0), "speedup": 0.8, "is_slow": 1}]
    found |= {"candidates": [revision(2)], "whole": paired(4)}
    report_repo(node, claimed, bisection=found | {"culprit": paired(4, profiles=[PROFILE])})
    page = pages.get("/runs/2")
    assert f"It made {MARKUP} slower." in words(page)
    assert "1 0202020 first slow 25% slower 0000000" in words(page)
    assert f"partition{MARKUP} 25 points more 40.0% 65.0%" in words(page)
    assert f'href="https://example.org/acme/sort/commit/{sha(2)}"' in page.text
    assert pages.get("/jobs/2/flame-graphs/1.svg").text.strip() in page.text
    assert pages.get("/jobs/2/flame-graphs/2.svg").status_code == 404
    checks = [api.get(f"/checks/{run_id}").json() for run_id in (1, 2)]
    assert [each["verdict"] for each in checks] == ["regression"] * 2
    assert found["sentence"] in checks[1]["markdown"]
