import sys

import pytest

from tests.support.repos import Repo

SUITE = """
import abc
from asv_runner.benchmarks.mark import SkipNotImplemented, skip_for_params

def setup(*arguments):
    global order
    order = ["module"]

class Base(abc.ABC):
    @abc.abstractmethod
    def make(self): ...
    def time_inherited(self): self.items.pop()

class Fresh(Base):
    number = 1
    def make(self): return [1]
    def setup(self): self.items = self.make()

class UsedUp:
    def setup(self): self.items = [1, 2, 3]
    def time_pop(self): self.items.pop()

class SortedInPlace:
    def setup(self): self.seconds = 0.004
    def timer(self): return getattr(self, "clock", 0)
    def time_sort(self): self.clock, self.seconds = self.timer() + self.seconds, 0.001

class Cached:
    params, param_names, unit = [[1, 2], ["x", "y"]], ["n", "mode"], "rows per second"
    def setup_cache(self):
        open("shared", "w").write("100")
        return 10
    def setUp(self, cache, n, mode):
        order.append("class")
        if (n, mode) == (1, "y"):
            raise NotImplementedError("no such mode")
    @skip_for_params([(2, "y")])
    def track_rate(self, cache, n, mode):
        assert order == ["module", "class"]
        return n + cache + int(open("shared").read())

def track_library():
    import lib
    try:
        import heavy
    except ImportError:
        return lib.SIZE

def peakmem_large(): b"x" * 50_000_000
def time_later(): raise SkipNotImplemented("not yet")
def time_broken(n): 1 / 0
time_broken.params = [1, 2]
"""


def test_an_asv_suite_runs_unchanged_where_benchyard_is_not_installed(tmp_path):
    build = f'build = "{sys.executable} -m venv --without-pip .venv"'
    config = f'{build}\n[[benchmarks]]\npython = "asv/benchmarks"\ninterpreter = ".venv/bin/python"'
    heavy = "HELD = b'x' * 60_000_000\ndef track_held(): return len(HELD)"
    modules = {"__init__": "", "heavy": heavy, "main": SUITE}
    files = {f"asv/benchmarks/{name}.py": text for name, text in modules.items()}
    status, found = Repo(tmp_path / "repo", config, **files, **{"lib.py": "SIZE = 7"}).run("bench")
    _, inherited, _, in_place, one, two, library, memory = found["results"]
    assert (in_place["value"], library["value"]) == (pytest.approx(0.004), 7)
    assert (inherited["name"], inherited["samples"][0]["calls_per_sample"]) == (
        "main.Fresh.time_inherited",
        1,
    )
    assert [(r["params"], r["value"], r["better"]) for r in (one, two)] == [
        ({"n": "1", "mode": "x"}, 111, "higher"),
        ({"n": "2", "mode": "x"}, 112, "higher"),
    ]
    assert 50e6 < memory["value"] < 90e6
    assert [each["reason"] for each in found["skipped"]] == [
        "no such mode",
        "It is marked to be skipped.",
        "not yet",
    ]
    reason = "ZeroDivisionError: division by zero"
    failed = [{"name": f"main.time_broken param1={n}", "reason": reason} for n in (1, 2)]
    assert (status, found["failed"], found["log"].count("1 / 0")) == (1, failed, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can adopt the command.")
def test_a_command_has_its_own_peak_memory_and_an_old_file_is_not_read(tmp_path):
    config = """
        [[benchmarks]]
        command = "sleep 0.001"
        [[benchmarks]]
        command = "true"
        read = "old.txt"
    """
    old = {"old.txt": "test sort ... bench: 5 ns/iter (+/- 0)"}
    _, found = Repo(tmp_path / "repo", config, **old).run("bench")
    timed, memory = found["results"]
    assert timed["value"] > 0.001
    assert (memory["name"], memory["value"] < 5e6) == ("sleep 0.001 (peak memory)", True)
    assert found["failed"] == [{"name": "true", "reason": "The command did not write old.txt."}]
