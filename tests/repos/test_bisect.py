import pytest

from benchyard.stats.verdicts.bisection import narrow
from tests.support.repos import REPORTS_COST, Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def test_it_passes_broken_commits_and_follows_a_merge(repo):
    repo.git("checkout", "--quiet", "-b", "side")
    repo.commit({"other": 1})
    culprit = repo.commit({"cost": 1061})
    repo.commit({"other": 2})
    repo.git("checkout", "--quiet", "main")
    good = repo.commit({})
    repo.commit({})
    broken = repo.commit({"broken": ""})
    repo.commit({"broken": None})
    repo.git("merge", "--quiet", "side", "-m", "Merge")
    status, found = repo.run("bisect", good, "main")
    assert (status, found["first_slow"]) == (0, culprit)
    assert found["sentence"] == f"Commit {culprit[:7]} made sort 6.10% slower."
    assert [each["name"] for each in found["skipped"]] == [broken]
    assert not found["whole"]["has_other_benchmarks"]


def test_a_commit_that_only_gives_a_benchmark_more_work_is_no_slowdown(repo):
    repo.commit({"benchyard.toml": REPORTS_COST.replace("(cat cost)", "(cat cost)0")})
    _, found = repo.run("bisect", repo.first, "main")
    assert (found["outcome"], found["whole"]["has_other_benchmarks"]) == ("not slower", True)


def test_it_says_when_no_one_commit_is_to_blame(repo):
    steps = [repo.commit({"cost": cost}) for cost in (1000, 1030, 1060, 1090)]
    _, found = repo.run("bisect", repo.first, "main")
    assert (found["outcome"], found["first_slow"]) == ("spread", None)
    assert set(steps[1:]) <= {each["commit"] for each in found["candidates"]}
    assert repo.run("bisect", repo.first, steps[0])[1]["outcome"] == "not slower"
    hidden = [repo.commit({"broken": "", "cost": 2000}), repo.commit({"broken": None})]
    status, found = repo.run("bisect", steps[-1], "main")
    assert (status, found["first_slow"]) == (3, None)
    assert [each["commit"] for each in found["candidates"]] == hidden


@pytest.mark.parametrize("broken", [range(0), range(20, 45)])
def test_the_search_ends_at_the_first_slow_commit_in_few_steps(broken):
    for first_slow in set(range(1, 65)) - {*broken, broken.stop}:
        asked = []

        def is_slow(commit, first_slow=first_slow, asked=asked):
            asked.append(commit)
            return None if commit in broken else commit >= first_slow

        assert list(narrow(range(65), is_slow)) == [first_slow - 1, first_slow]
        assert len(asked) <= (32 if broken else 6)
