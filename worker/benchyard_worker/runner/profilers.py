"""Records call stacks: Python's with py-spy, and native code's with perf.

A profile maps each stack, as its functions from the outermost on joined by ";", to its samples.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import linux
from .errors import Failed

# Prime rates, so that they keep in step with no timer. py-spy falls behind at higher ones.
_PY_SPY_HERTZ, _PERF_HERTZ = 1999, 9973
_MAX_PERF_SAMPLES, _MAX_RUNS = 100_000, 1000
_TIMED_FRAME = re.compile(r".*inner \(<timeit-src>\);")
_PERF_FRAME = re.compile(r"\s+[0-9a-f]+ (.*) \((.*)\)")
_PYTHON = re.compile(r"(^|[\s/;&|(])(python[\d.]*|pytest)(\s|$)")


def profile_function(
    sample: Callable[[], object], tools: dict[str, str], seconds: float
) -> dict[str, Any]:
    """Take samples while py-spy watches. The stacks of set-ups are left out."""
    linux.allow_children_to_trace()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "stacks")
        duration = ["--duration", str(max(1, round(seconds))), "--nonblocking", "--idle"]
        command = [*_py_spy(tools, output), *duration, "--pid", str(os.getpid())]
        with subprocess.Popen(command) as watcher:
            while watcher.poll() is None:
                sample()
        stacks: Counter[str] = Counter()
        for stack, count in _folded(output).items():
            if timed := _TIMED_FRAME.match(stack):
                stacks[stack[timed.end() :]] += count
    return {"tool": "py-spy", "stacks": stacks}


def profile_command(command: str, tools: dict[str, str], seconds: float) -> dict[str, Any]:
    """Run the command under a profiler again and again, for about this long."""
    tool, record = ("py-spy", _with_py_spy) if _is_python(command) else ("perf", _with_perf)
    began = time.monotonic()
    subprocess.run(command, shell=True, check=False)
    once = time.monotonic() - began
    runs = max(1, min(_MAX_RUNS, round(seconds / once)))
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "repeat.sh")
        script.write_text(f"/bin/sh -c {shlex.quote(command)} 2>&1\n" * runs, encoding="utf-8")
        stacks = record(["/bin/sh", str(script)], tools, Path(folder, "data"), runs * once)
    return {"tool": tool, "stacks": stacks}


def _is_python(command: str) -> bool:
    if program := shutil.which(command.split()[0]):
        with Path(program).open("rb") as file:
            if re.match(rb"#!.*python", file.readline(200)):
                return True
    return bool(_PYTHON.search(command))


def _py_spy(tools: dict[str, str], output: Path) -> list[str]:
    if "py-spy" not in tools:
        raise Failed("py-spy is not installed.")
    options = ["--format", "raw", "--nolineno", "--rate", str(_PY_SPY_HERTZ)]
    return [tools["py-spy"], "record", *options, "--output", str(output)]


def _folded(path: Path) -> Counter[str]:
    if not path.exists():
        raise Failed("py-spy could not read the process.")
    stacks: Counter[str] = Counter()
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        stack, _, count = line.rpartition(" ")
        stacks[stack] += int(count)
    return stacks


def _with_py_spy(command: list[str], tools: dict[str, str], output: Path, _: float) -> Counter[str]:
    options = ["--subprocesses", "--nonblocking"]
    subprocess.run([*_py_spy(tools, output), *options, "--", *command], check=False)
    stacks: Counter[str] = Counter()
    for stack, count in _folded(output).items():
        stacks[re.sub(r'^(process \d+:".*?"(;|$))+', "", stack) or "(Python's start-up)"] += count
    return stacks


def _with_perf(
    command: list[str], tools: dict[str, str], output: Path, seconds: float
) -> Counter[str]:
    """It samples on the CPU's clock, since virtual machines seldom have hardware counters."""
    if "perf" not in tools:
        raise Failed("perf is not installed. On Debian it is in the package linux-perf.")
    hertz = max(9, min(_PERF_HERTZ, int(_MAX_PERF_SAMPLES / seconds)))
    options = ["--event", "cpu-clock", "--freq", str(hertz), "-g", "--no-buildid", "--no-bpf-event"]
    options.append("--user-callchains")  # Linux may show the kernel's stack only to root.
    recording = [tools["perf"], "record", *options, "--output", str(output), "--", *command]
    subprocess.run(recording, check=False)
    options = ["--input", str(output), "--fields", "ip,sym,dso", "--no-inline"]
    script = subprocess.run(
        [tools["perf"], "script", *options], stdout=subprocess.PIPE, check=False
    )
    text = script.stdout.decode(errors="replace")
    stacks = Counter(map(_perf_stack, filter(str.strip, text.split("\n\n"))))
    if not stacks:
        raise Failed("perf may not profile here. `sysctl kernel.perf_event_paranoid=2` allows it.")
    return stacks


def _perf_stack(sample: str) -> str:
    """Code without frame pointers gives callers that are no functions, so those are dropped."""
    frames = [found.groups() for found in map(_PERF_FRAME.match, sample.split("\n")) if found]
    names = [
        f"[{Path(file).name.strip('[]')}]" if symbol == "[unknown]" else symbol
        for at, (symbol, file) in enumerate(frames)
        if at == 0 or file != "[unknown]"
    ]
    return ";".join(name.replace(";", ",") for name in reversed(names)) or "[unknown]"
