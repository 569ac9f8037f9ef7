import json
import subprocess
from collections import Counter
from copy import copy
from xml.etree import ElementTree

import pytest

from benchyard.core.errors import BadInput
from tests.support.programs import require
from tests.support.repos import REPORTS_COST, Repo

PYTHON = '[[benchmarks]]\npython = "benchmarks"\n'


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_uncommitted_work_is_compared_with_the_merge_base_and_the_checkout_stays(tmp_path):
    repo = Repo(tmp_path / "my repo")
    repo.commit({"cost": 5000})  # The main branch has moved on since.
    repo.git("checkout", "--quiet", "-b", "change", repo.first)
    assert repo.run("check", "--base", "main")[1]["verdict"] == "pass"
    added = "[[benchmarks]]\nname = '@all | [x](y)'\ncommand = 'sh new.sh'"
    repo.write({"cost": 1030, "new.sh": "", "benchyard.toml": REPORTS_COST + added})
    before = everything_in(repo.path)
    status, report = repo.run("check", "--base", "main")
    assert everything_in(repo.path) == before
    assert (status, report["verdict"], report["revisions"]["a"]["commit"]) == (
        1,
        "regression",
        repo.first,
    )
    assert report["results"][0]["speedup"]["ratio"] == pytest.approx(1 / 1.03)
    assert [each["name"] for each in report["new"]] == ["@all | [x](y)"]
    assert "| 1 µs | 1.03 µs | 3.00% slower" in report["markdown"]
    assert "- `@all ¦ [x](y)`: `The command ended with status" in report["markdown"]


def test_a_result_that_is_renamed_is_listed_and_one_that_breaks_fails_the_check(tmp_path):
    def output(*rows):
        usual = {"iterations": 9, "real_time": 5, "cpu_time": 5, "time_unit": "ns"}
        return json.dumps({"context": {}, "benchmarks": [usual | row for row in rows]})

    config = '[[benchmarks]]\ncommand = "cat output"\nread = "stdout"'
    repo = Repo(tmp_path / "repo", config, output=output({"name": "old"}, {"name": "io"}))
    broken = {"name": "io", "error_occurred": True, "error_message": "no disk"}
    repo.write({"output": output({"name": "renamed"}, broken)})
    status, report = repo.run("check", "--base", "main")
    names = [[each["name"] for each in report[kind]] for kind in ("new", "skipped", "failed")]
    assert (status, names) == (1, [["renamed"], ["old"], ["io"]])
    assert "no disk" in report["failed"][0]["reason"]
    with pytest.raises(BadInput, match=r"no benchmark matches 'rename'.* closest are 'renamed'"):
        repo.run("bench", "--benchmark", "rename")


def test_a_subfolder_of_a_shallow_clone_gets_its_submodule_once_that_is_checked_out(tmp_path):
    Repo(tmp_path / "library")
    config = REPORTS_COST.replace("cat cost", "cat library/cost")
    origin = Repo(tmp_path / "origin", None, **{"part/benchyard.toml": config})
    submodule = ("-c", "protocol.file.allow=always", "submodule", "--quiet")
    origin.git(*submodule, "add", "../library", "part/library")
    origin.commit({})
    origin.git("clone", "--quiet", "--depth=1", origin.path.as_uri(), tmp_path / "ci")
    clone = copy(origin)
    clone.path = tmp_path / "ci/part"
    clone.git("checkout", "--quiet", "--detach")
    clone.git("branch", "--quiet", "--delete", "main")
    with pytest.raises(BadInput, match="this clone is shallow"):
        clone.run("check", "--base", "HEAD~1")
    assert clone.run("bench")[0] == 1
    clone.git(*submodule, "update", "--init")
    clone.write({"library/cost": 1100})
    [result] = clone.run("check", "--base", "main")[1]["results"]
    assert (result["a"], result["b"]) == pytest.approx((1e-6, 1.1e-6))


def test_a_command_imports_the_revision_and_not_an_installed_copy(tmp_path):
    config = '[[benchmarks]]\ncommand = "python -S scripts/run.py"\nread = "stdout"'
    files = {
        "scripts/run.py": "import lib",
        "src/lib.py": "print('test a ... bench: 5 ns/iter (+/- 0)')",
    }
    assert Repo(tmp_path / "repo", config, **files).run("bench")[0] == 0


def test_a_build_that_fails_never_passes(tmp_path):
    repo = Repo(tmp_path / "repo", REPORTS_COST.replace("test ! -e", "! cat"), broken="no cc")
    repo.write({"broken": None})
    status, report = repo.run("check", "--base", "main")
    assert (status, report["verdict"], len(report["new"])) == (3, "inconclusive", 1)
    status, report = repo.run("check", "--base", "main", "--rev", "main")
    assert (status, report["verdict"], report["log"]) == (1, "failed", "no cc")


def test_builds_are_reused_and_an_untracked_product_is_built_again(tmp_path, monkeypatch):
    require("make")
    config = REPORTS_COST.replace("test ! -e broken", f"make cost; echo >> {tmp_path}/builds.log")
    repo = Repo(
        tmp_path / "repo", config, cost=None, a_source=1000, Makefile="cost: a_source\n\tcp $< $@"
    )
    subprocess.run(["make", "-sC", repo.path], check=True)
    repo.write({"a_source": 2000})

    def builds_after_measuring():
        assert repo.run("bench")[1]["results"][0]["value"] == pytest.approx(2e-6)
        return len((tmp_path / "builds.log").read_text())

    assert [builds_after_measuring(), builds_after_measuring()] == [1, 1]
    monkeypatch.setenv("CFLAGS", "-O3")
    monkeypatch.setenv("BENCHYARD_BUILD_CACHE_GB", "0")
    assert builds_after_measuring() == 2
    assert not any((tmp_path / "builds").iterdir())


def test_both_sides_run_the_newer_benchmarks_on_their_own_library(tmp_path):
    suite = "import lib\ndef track_size(): return lib.SIZE * {}\n"
    files = {"src/lib.py": "SIZE = 100", "benchmarks/suite.py": suite.format(1)}
    repo = Repo(tmp_path / "repo", PYTHON, **files)
    newer = suite.format(7) + "def track_more(): return lib.MORE\ndef track_none(): return 0"
    repo.write({"src/lib.py": "SIZE, MORE = 110, 1", "benchmarks/suite.py": newer})
    _, report = repo.run("pair", "-a", "rev=main")
    found = [(each["name"], each["a"], each["b"], each["verdict"]) for each in report["results"]]
    assert found == [
        ("suite.track_size", 700, 770, "slower"),
        ("suite.track_none", 0, 0, "no difference"),
    ]
    assert [each["name"] for each in report["new"]] == ["suite.track_more"]


def test_a_library_from_the_users_checkout_is_refused(tmp_path):
    suite = (
        f"import sys; sys.path.append('{tmp_path}/repo/python')\nimport lib\ndef time_it(): pass"
    )
    repo = Repo(tmp_path / "repo", PYTHON, **{"python/lib.py": "", "benchmarks/suite.py": suite})
    status, report = repo.run("check", "--base", "main")
    assert status == 1
    assert "not from the revision that is measured" in report["failed"][0]["reason"]


def test_of_a_command_only_the_slower_benchmark_is_profiled(tmp_path, monkeypatch):
    stacks = {"main (a.py);sort (a.py);partition (a.py)": 100, "main (a.py);other (a.py)": 900}
    recorded = ("py-spy", {"a": Counter(stacks), "b": Counter(stacks)})
    monkeypatch.setattr("benchyard_worker.agent.repos.profiling._record", lambda *_: recorded)
    repo = Repo(tmp_path / "repo")
    repo.write({"cost": 2000})
    _, report = repo.run("check", "--base", "main", "--profile-dir", tmp_path / "svg")
    [grown] = report["profiles"][0]["functions"]
    assert (grown["function"], grown["b"]) == ("partition (a.py)", pytest.approx(2))


def test_the_function_that_grew_heads_the_profile(tmp_path, monkeypatch):
    monkeypatch.setattr("benchyard_worker.agent.repos.profiling._ORDER", ("a", "b"))
    monkeypatch.setattr("benchyard_worker.agent.repos.profiling._SECONDS_EACH", {"time": 1})
    lib = "import time\ndef steady(): time.sleep(0.004)\ndef grown(): time.sleep({})"
    suite = "import lib\ndef time_it(): lib.steady(); lib.grown()"
    repo = Repo(tmp_path / "repo", PYTHON, **{"lib.py": lib.format(0), "benchmarks/a.py": suite})
    repo.write({"lib.py": lib.format(0.012)})
    _, report = repo.run("pair", "-a", "rev=main", "--rounds", 4, "--profile-dir", tmp_path / "svg")
    assert report["profiles"][0]["functions"][0]["function"] == "grown (lib.py)"
    assert "grown (lib.py)" in "".join(
        ElementTree.parse(report["flame_graphs"][0]).getroot().itertext()
    )


@pytest.mark.parametrize("name", ["--output=stolen", "main..main", ":/Change", "gone"])
def test_what_is_no_revision_is_refused(tmp_path, name):
    with pytest.raises(BadInput, match="base: the repository has no branch, tag or commit"):
        Repo(tmp_path / "repo").run("check", f"--base={name}")
