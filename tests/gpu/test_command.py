"""`python -m benchmarks.gpu`, as far as it goes without a card."""

import subprocess
import sys

import pytest

from benchmarks.gpu import __main__ as command
from benchmarks.gpu import sweep, table
from benchmarks.gpu.discovery import first_gpu
from benchmarks.gpu.timing import Comparison
from benchyard_worker.kernels.cuda.tuning import Tuning
from tests.gpu.environment import ROOT, cupy, only_on_standins

pytestmark = only_on_standins
_RUN_WITHOUT_OTHER_PACKAGES = """
import sys
from importlib.metadata import packages_distributions
allowed = "benchyard numpy ml_dtypes cupy pytest _pytest py pluggy iniconfig packaging pygments "
allowed += "pydantic pydantic_core annotated_types typing_extensions typing_inspection"
absent = set(packages_distributions()) - {*allowed.split(), *sys.stdlib_module_names, *sys.modules}
sys.modules.update(dict.fromkeys(absent - {"benchmarks", "benchyard_worker", "tests"}))
import benchmarks.gpu.sweep, benchmarks.gpu.table, pytest
options = ["--confcutdir=tests/gpu", "-q", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
sys.exit(pytest.main([*options, "tests/gpu", "-k", "timed_by_events and fully"]))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


def test_without_a_card_it_says_so_and_prints_no_figure(machine):
    machine()
    done = python("-m", "benchmarks.gpu")
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs CuPy and an NVIDIA GPU" in done.stderr


def test_it_names_a_missing_package_before_it_starts():
    hide = "import runpy, sys; sys.modules['pydantic'] = None"
    done = python("-c", f"{hide}; runpy.run_module('benchmarks.gpu', run_name='__main__')")
    assert (done.returncode, done.stderr) == (2, "This needs pydantic: see docs/gpu.md.\n")


@pytest.mark.parametrize(
    ("uuid", "has_nvml", "found"),
    [
        ("11223344-5566-7788-99aa-bbccddeeff11", False, "11223344-5566-7788-99aa-bbccddeeff11"),
        ("11223344-5500-7788-99aa-bbccddeeff11", True, "11223344-5500-7788-99aa-bbccddeeff11"),
        ("11223344-5500-7788-99aa-bbccddeeff11", False, "11223344-55"),
    ],
)
def test_the_card_is_found_where_cupy_reads_its_uuid_as_text(
    machine, monkeypatch, uuid, has_nvml, found
):
    machine({"uuid": f"GPU-{uuid}"})
    facts = cupy.cuda.runtime.getDeviceProperties(0)
    facts["uuid"] = (facts["uuid"] + b"beyond").partition(b"\0")[0]
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceProperties", lambda device: facts)
    if not has_nvml:
        monkeypatch.setitem(sys.modules, "pynvml", None)
    assert first_gpu().uuid == f"GPU-{found}"


def test_it_needs_only_numpy_ml_dtypes_cupy_pydantic_and_pytest():
    done = python("-c", _RUN_WITHOUT_OTHER_PACKAGES)
    assert "1 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(("minutes", "passes"), [(10, True), (-1, False)])
def test_the_tests_must_end_in_time(monkeypatch, minutes, passes):
    monkeypatch.setattr(command, "_MAX_TEST_MINUTES", minutes)
    monkeypatch.setattr(subprocess, "call", lambda *arguments, **options: 0)
    assert command.run_tests(None) == passes


def test_the_table_judges_each_target(monkeypatch, capsys):
    case = {"elements": 99, "dtype": "float64", "kernels": "triad"}
    monkeypatch.setattr(table, "_cases", lambda workload: [case])
    monkeypatch.setattr(table, "_device_copy", lambda comparison, case: lambda calls: calls * 1e-9)
    assert not table.table(Comparison(first_gpu(), Tuning(), rounds=1), ["stream"])
    assert capsys.readouterr().out.endswith("MISSED 1.0\n")


def test_the_sweep_tries_every_choice_of_the_tuning(monkeypatch, capsys):
    assert {name for *_, choices in sweep.SWEEPS for name in choices} == set(vars(Tuning()))
    small = ("fully-connected", {"batch": 2, "outputs": 2}, {"product_candidates": [1]})
    monkeypatch.setattr(sweep, "SWEEPS", [small])
    assert sweep.sweep(Comparison(first_gpu(), Tuning(), rounds=1), ["fully-connected"])
    assert "product_candidates=1 " in capsys.readouterr().out
