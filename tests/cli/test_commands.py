import csv
import json
import socket
import subprocess
import sys

import filelock
import pytest

from benchyard.core.settings import Settings
from tests.support.processes import BENCHYARD, SMALL, as_options, cli

BENCH = ["bench", "stream", "--backend", "numpy", *as_options(SMALL)]


def assert_one_line_refusal(done, *words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    for word in words:
        assert word in done.stderr


def test_bench_prints_only_json_on_standard_output():
    done = cli(*BENCH, "--json")
    results = json.loads(done.stdout)["results"]
    assert [each["name"] for each in results] == ["copy", "mul", "add", "triad", "dot", "nstream"]
    assert results[3]["bytes_per_second"] == pytest.approx(
        3 * 8 * 4096 / results[3]["seconds"]["min"]
    )
    assert (done.returncode, done.stderr) == (0, "Process 1 of 1\n")
    assert not Settings().data.exists()


def test_bench_prints_a_table_or_csv():
    table = cli(*BENCH, "-p", "kernels=triad,dot", "--units", "MiB").stdout
    assert [line.split()[0] for line in table.splitlines() if "iB/s" in line] == ["triad", "dot"]
    assert "not the speed of main memory" in table
    [row] = csv.DictReader(cli(*BENCH, "-p", "kernels=dot", "--csv").stdout.splitlines())
    assert (row["name"], row["backend"], row["valid"]) == ("dot", "numpy", "True")


def test_bench_exits_with_1_when_the_job_fails(tmp_path):
    (tmp_path / "threadpoolctl.py").write_text("raise SystemExit('a broken installation')")
    done = cli(*BENCH, PYTHONPATH=str(tmp_path))
    assert done.returncode == 1
    assert "a broken installation" in done.stderr


def test_bench_waits_for_the_machines_lock(processes):
    with filelock.FileLock(Settings().lock_file):
        bench = processes.start(BENCHYARD, *BENCH)
        bench.wait_for("Waiting for another measurement")
        assert "Process 1" not in bench.output
    assert bench.process.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("bench streem", ["workload", "one of stream"]),
        ("bench stream -p elements=0", ["params.elements", "from 1 to"]),
        ("bench stream -p repeats=1", ["params.repeats", "from 2 to"]),
        ("bench stream -p elements", ["KEY=VALUE"]),
        ("bench stream -p elements=2^40", ["needs 24 TiB", "this machine has"]),
        ("bench stream -p threads=1,2", ["params.threads", "is a sweep"]),
        ("bench quick", ["--suite quick"]),
        ("up --suite slow", ["suite", "one of quick"]),
        ("submit stream", ["benchyard up", "BENCHYARD_URL"]),
        ("serve --port 0", ["benchyard migrate"]),
    ],
)
def test_bad_input_exits_with_2_and_one_line(arguments, words):
    assert_one_line_refusal(cli(*arguments.split()), *words)


@pytest.mark.parametrize("command", ["up", "serve"])
def test_a_port_in_use_gives_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_line_refusal(cli(command, "--port", port), f"Port {port} is already in use")


@pytest.mark.parametrize("command", ["up --port 0", "migrate"])
def test_an_unwritable_data_folder_gives_one_line(command, tmp_path):
    (tmp_path / "file").touch()
    folder = str(tmp_path / "file" / "data")
    assert_one_line_refusal(cli(*command.split(), BENCHYARD_DATA=folder), folder, "BENCHYARD_DATA")


def test_help_lists_the_catalogues_parameters():
    assert "a whole number from 2 to 10000" in " ".join(cli("bench", "--help").stdout.split())


def test_the_top_level_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "benchyard", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "fastapi", "sqlalchemy", "celery", "rich", "httpx2"}


def test_a_machine_that_is_always_busy_is_measured_again_and_still_gets_a_result():
    case = as_options(SMALL | {"kernels": "triad", "repeats": 250})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            done = cli("bench", "stream", *case, "--backend", "numpy", "--json", PYTHONPATH="")
        finally:
            busy.kill()
    [result] = json.loads(done.stdout)["results"]
    assert (result["valid"], "contended" in result["flags"]) == (True, True)
    assert result["details"]["extra processes"].startswith("2,")
