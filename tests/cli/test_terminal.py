"""What reaches the terminal: no control characters, and nothing that the locale cannot show."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.api import ADMIN_TOKEN, SimulatedNode
from tests.support.processes import BENCHYARD

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
ESCAPES = "\x1b]52;c;cm0K\x07 \x9b2J over\rwritten \u202e"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def run(served):
    """The exit status, and both streams together, from a pipe or from a narrow terminal."""

    def run(command, on_terminal=False, **environment):
        access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN, "COLUMNS": "40"}
        reading, writing = pty.openpty() if on_terminal else os.pipe()
        options = {"stdout": writing, "stderr": writing, "env": os.environ | access | environment}
        with subprocess.Popen([BENCHYARD, *command.split()], **options) as process:
            os.close(writing)
            output = b""
            with suppress(OSError):  # How a terminal says that it has ended.
                while piece := os.read(reading, 65536):
                    output += piece
        os.close(reading)
        return process.returncode, output.replace(b"\r\n", b"\n").decode()

    return run


@pytest.mark.parametrize("on_terminal", [False, True])
def test_control_characters_of_a_log_or_an_error_are_spelt_out(api, node, run, on_terminal):
    node.run(api, {"measurements": [], "error": f"It broke {ESCAPES}", "log": f"a\tb\n{ESCAPES}"})
    for command in ("runs show 1", "jobs", "jobs show 1"):
        _, output = run(command, on_terminal)
        assert not re.search("[\x00-\x08\x0b-\x1f\x9b\u202e]", re.sub("\x1b\\[\\d*m", "", output))
    assert "a\tb\n\\x1b]52;c;cm0K\\x07 \\x9b2J over\\rwritten \\u202e" in output


def test_an_imported_file_is_unchanged_in_a_pipe_and_harmless_on_a_terminal(api, run):
    content = f"test fib ... bench: 20 ns/iter (+/- 1)\n{ESCAPES}\n"
    assert api.post("/imports?hardware=Box", content=content).status_code == 201
    assert run("imports original 1") == (0, content)
    assert "\x1b" not in run("imports original 1", on_terminal=True)[1]


def test_commands_work_in_an_ascii_locale(app, api, run):
    node = SimulatedNode(app, hostname="bêta")
    for _ in range(2):
        node.run(api, {"by_process": [[2e-6, 3e-6]]}, name="Zoë")
    for command in ("runs", "nodes", "compare 1 2", "jobs show 1"):
        status, output = run(command, **ASCII)
        assert (status, output.isascii()) == (0, True), output
    assert "2.5 us" in output
    assert "b\\xeata" in output
    for command in ("jobs show 1", "submit --help"):
        status, output = run(command, on_terminal=True, **ASCII)
        assert (status, output.isascii(), "stream" in output) == (0, True, True), output
    assert "bêta" in run("runs show 1 --csv", **ASCII)[1]


def test_arguments_and_file_names_keep_their_letters_in_an_ascii_locale(api, run, tmp_path):
    (tmp_path / "größe.txt").write_text("test fib ... bench: 20 ns/iter (+/- 1)\n")
    status, output = run(f"import {tmp_path}/größe.txt --hardware Bøx --tag who=Zoë", **ASCII)
    assert (status, output.isascii()) == (0, True), output
    stored = api.get("/runs/1").json()
    assert (stored["name"], stored["tags"]) == ("größe.txt", {"who": "Zoë"})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
@pytest.mark.parametrize("command", ["export", "nodes --json"])
def test_output_to_a_full_disk_is_an_error_in_one_line(served, node, command):
    access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    with Path("/dev/full").open("w") as full:
        options = {"stdout": full, "stderr": subprocess.PIPE, "env": os.environ | access}
        done = subprocess.run([BENCHYARD, *command.split()], text=True, **options)
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write to the disk: No space left on device.\n"
