"""Runtimes on a node, with real environments. uv's downloads are kept in the build cache."""

import json
import os
import stat
import subprocess
import sys
import zipfile
from importlib.metadata import version

import numpy
import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app
from benchyard.core.errors import BadInput, UserError
from benchyard.core.settings import Settings
from benchyard_worker.agent.runtimes import declaring
from benchyard_worker.agent.runtimes.launch import Launcher, open_runtime
from benchyard_worker.agent.runtimes.store import Runtime, RuntimeStore
from benchyard_worker.agent.runtimes.watching import RuntimeWatcher
from tests.support import build_cache
from tests.support.processes import SMALL, as_options
from tests.support.programs import wait_until

OTHER_NUMPY = "2.3.5"


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(build_cache.FOLDER / "uv"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    return RuntimeStore(Settings())


def benchyard(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_a_running_worker_measures_in_two_numpy_versions(store, processes, monkeypatch):
    assert numpy.__version__ != OTHER_NUMPY
    _, server, _ = processes.up()
    server.succeeded(default := server.submit_quick_job())
    added = benchyard("runtimes", "add", "old", "--with", f"numpy=={OTHER_NUMPY}", "--json")
    assert json.loads(added.stdout)["backend_problems"] == {}

    def runtimes():
        return server.api.get("/nodes").json()["items"][0]["runtimes"]

    wait_until(lambda: "old" in runtimes(), "the runtime")
    new, old = server.job(default), server.succeeded(server.submit_quick_job(runtime="old"))
    assert (new["environment"]["numpy"], old["environment"]["numpy"]) == (
        numpy.__version__,
        OTHER_NUMPY,
    )
    changed = {
        name for name, value in old["environment"].items() if value != new["environment"][name]
    }
    assert changed <= {"numpy", "blas", "blas_kernel"}
    profiles = [each["environment"] for each in runtimes().values()]
    for profile in profiles:
        profile.pop("torch", None)  # If it is installed, only results on torch record it.
    assert profiles == [new["environment"], old["environment"]]
    assert old["results"][0]["series_id"] != new["results"][0]["series_id"]

    # With no network, the same packages reuse the build, and others are refused.
    monkeypatch.setenv("UV_OFFLINE", "1")
    [build] = store.builds.iterdir()
    before = store.file.read_text()
    with pytest.raises(UserError, match=r"(?s)cannot be built.*numpy==0\.0\.1"):
        benchyard("runtimes", "add", "old", "--with", "numpy==0.0.1")
    assert (store.file.read_text(), list(store.builds.iterdir())) == (before, [build])
    benchyard("runtimes", "add", "twin", "--with", f"numpy=={OTHER_NUMPY}")
    assert list(store.builds.iterdir()) == [build]

    with open_runtime("old") as launcher:  # As a running job does.
        benchyard("runtimes", "remove", "old")
        benchyard("runtimes", "remove", "twin")
        script = "import numpy; print(numpy.__version__)"
        found = subprocess.check_output([launcher.interpreter, "-c", script], text=True)
        assert found.strip() == OTHER_NUMPY
    store.delete_unused_builds()
    assert not build.exists()
    wait_until(lambda: list(runtimes()) == ["default"], "the removal")


def test_a_runtime_without_numba_serves_numpy_and_keeps_its_variables_secret(store, tmp_path):
    (folder := tmp_path / "secret-folder").mkdir()
    (folder / "numba.py").write_text("raise ImportError(f'Numba needs NumPy 1.0, says {__file__}')")
    added = benchyard("runtimes", "add", "odd", "--env", f"PYTHONPATH={folder}", "--json")
    cause = "ImportError: Numba needs NumPy 1.0, says $PYTHONPATH/numba.py"
    assert cause in added.stderr
    assert "secret-folder" not in added.output
    assert stat.S_IMODE(store.file.stat().st_mode) == 0o600
    assert not store.builds.exists()

    bench = ("bench", "stream", *as_options(SMALL), "--runtime", "odd", "--json")
    with pytest.raises(BadInput, match=r"backend numba \(ImportError.*choose the backend numpy"):
        benchyard(*bench)
    job = json.loads(benchyard(*bench, "--backend", "numpy").stdout)
    assert (job["state"], job["runtime"]) == ("succeeded", "odd")
    assert job["environment"]["variables"] == json.loads(added.stdout)["environment"]["variables"]


def test_a_broken_runtime_is_refused_and_one_that_breaks_later_is_reported(store, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('no BLAS')")
    with pytest.raises(
        UserError, match="does not work, so nothing was changed: ImportError: no BLAS"
    ):
        benchyard("runtimes", "add", "bad", "--env", f"PYTHONPATH={tmp_path}")
    assert store.read() == {}

    (python := store.interpreter("gone")).parent.mkdir(parents=True)
    python.symlink_to(tmp_path / "deleted-python")
    store.write({"lost": Runtime(python="3.12", build="gone")})
    profiles = RuntimeWatcher(store).profiles()
    assert (profiles["default"].problem, "no longer exists" in profiles["lost"].problem) == (
        None,
        True,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["default"], "the worker's own"),
        (["../x"], "up to 40 letters"),
        (["x", "--env", "OMP_NUM_THREADS=4"], "-p threads=N"),
        (["x", "--env", "BENCHYARD_TOKEN=x"], "setting of the worker"),
        (["x", "--with", "--no-index"], "must be a requirement"),
        (["x", "--with", "Benchyard==0.1.0"], "the worker's own Benchyard"),
    ],
)
def test_bad_options_are_refused(store, options, message):
    with pytest.raises(BadInput, match=message):
        benchyard("runtimes", "add", *options)
    assert store.read() == {}


def test_a_wheel_is_installed_by_its_path_unless_it_is_benchyard(store, tmp_path, monkeypatch):
    def wheel(name):
        with zipfile.ZipFile(path := tmp_path / f"{name}-2.0-py3-none-any.whl", "w") as archive:
            info, needs = f"{name}-2.0.dist-info", "Requires-Dist: benchyard\n"
            archive.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.0\n{needs}"
            )
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            archive.writestr(f"{info}/RECORD", "")
        return str(path)

    monkeypatch.setenv("UV_OFFLINE", "1")
    added = benchyard("runtimes", "add", "x", "--with", wheel("sortbench"), "--json")
    environment = json.loads(added.stdout)["environment"]
    assert (environment["sortbench"], environment["benchyard"]) == ("2.0", version("benchyard"))
    with pytest.raises(BadInput, match="the worker's own Benchyard"):
        benchyard("runtimes", "add", "y", "--with", wheel("benchyard"))


def test_an_interrupted_build_leaves_nothing(store, monkeypatch):
    def interrupted(folder, *_):
        (folder / "half").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(declaring, "build_environment", interrupted)
    with pytest.raises(KeyboardInterrupt):
        declaring.add_runtime(Settings(), "x", Runtime(requirements=["numpy"]), print)
    assert (store.read(), list(store.builds.iterdir())) == ({}, [])


def test_numba_shares_its_cache_only_where_it_would_compile_the_same_code():
    def cache(interpreter=sys.executable, **runtime):
        return Launcher(interpreter, Runtime(**runtime)).environment(1).get("NUMBA_CACHE_DIR")

    assert cache(variables={"OPENBLAS_CORETYPE": "Zen"}) == os.environ.get("NUMBA_CACHE_DIR")
    caches = [cache(), *(cache(variables={"NUMBA_OPT": level}) for level in "01")]
    caches += [cache(f"/builds/{name}/bin/python", build=name) for name in "ab"]
    assert len(set(caches)) == 5
