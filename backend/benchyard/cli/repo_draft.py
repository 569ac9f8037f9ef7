"""Drafts benchyard.toml from the files of a checkout. It reads them, and runs nothing."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchyard.core.git_command import Git
from benchyard.core.text import decode

_MAX_READ_BYTES = 200_000
_VENV_PYTHON = ".venv/bin/python"
_ASV_FUNCTION = r"(?m)^\s*def (time|peakmem|track)_\w+\("
_HEADING = "# How Benchyard builds and measures this repository. Try it: benchyard bench --repo .\n"
_EXAMPLES = """
# [[benchmarks]]
# name = "sort"
# command = "./sort 1000000"      # The whole command is timed.

# [[benchmarks]]
# command = "./bench --benchmark_format=json"
# read = "stdout"                 # Or a file, in any format that `benchyard import` reads.

# [[benchmarks]]
# python = "benchmarks"           # A folder of time_* functions, as asv has them.
"""


class _Finding(NamedTuple):
    what: str
    build: list[str]
    entry: dict[str, str]


class _Files:
    def __init__(self, folder: Path) -> None:
        listing = Git(folder)("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = (name for name in listing.split("\0")[:-1] if "site-packages/" not in name)
        self.folder, self.names = folder, sorted(filter(str.isprintable, names), key=len)

    def text(self, name: str) -> str:
        with suppress(OSError), (self.folder / name).open("rb") as file:
            return decode(file.read(_MAX_READ_BYTES))
        return ""

    def having(self, pattern: str, *globs: str) -> list[str]:
        """The files whose paths match a glob and whose text has the pattern, the shortest first."""
        named = (name for name in self.names if any(fnmatchcase(name, glob) for glob in globs))
        return [name for name in named if re.search(pattern, self.text(name))]


def draft_config(folder: Path) -> tuple[str, list[str]]:
    """The file's text, and what was found."""
    files = _Files(folder)
    found = [*_asv(files), *_pytest(files), *_cargo(files), *_go(files), *_cmake(files)]
    found = found or [*_make(files)]
    steps = list(dict.fromkeys(step for each in found for step in each.build))
    steps = steps or ["make"] * ("Makefile" in files.names and not found)
    text = _HEADING + (f"build = {json.dumps(' && '.join(steps))}\n" if steps else "")
    for each in found:
        lines = (
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in each.entry.items()
        )
        text += "\n".join(["", "[[benchmarks]]", *lines, ""])
    return text + _EXAMPLES * (not found), list(dict.fromkeys(each.what for each in found))


def _python_build(files: _Files, *requirements: str) -> list[str]:
    """Empty for loose modules, which Benchyard's own Python can import from the checkout."""
    is_package = files.having(
        r"\[(project|build-system|tool\.poetry)]|setup\(", "pyproject.toml", "setup.py"
    )
    wanted = ["."] * bool(is_package) + ["-r", "requirements.txt"] * (
        not is_package and "requirements.txt" in files.names
    )
    installs = [
        f".venv/bin/pip install -q {shlex.join(each)}" for each in (wanted, requirements) if each
    ]
    return ["python3 -m venv .venv", *installs] if installs else []


def _asv(files: _Files) -> Iterator[_Finding]:
    folders, requirements = [], []
    for name in files.having("", "asv.conf.json*", "*/asv.conf.json*")[:1]:
        # The file may have comments and trailing commas, so it is searched and not parsed.
        text = re.sub(r"(?m)^\s*//.*", "", files.text(name))
        setting = re.search(r'"benchmark_dir"\s*:\s*"([^"]+)"', text)
        folders = [PurePosixPath(name).parent / (setting[1] if setting else "benchmarks")]
        matrix = re.search(r'"matrix"\s*:\s*{(?:\s*"req"\s*:\s*{)?([^{}]*)', text)
        listed = re.findall(
            r'"(?:pip\+)?([\w.-]+)"\s*:\s*(?!\s*(?:\[\s*)?null\s*[],}])',
            matrix[1] if matrix else "",
        )
        requirements = [each for each in listed if not each.startswith("env")]
    if not folders:
        paths = map(PurePosixPath, files.having(_ASV_FUNCTION, "*bench*.py", "*perf*.py"))
        folders = sorted({path.parent if path.parent.parts else path for path in paths})
    build = _python_build(files, *requirements)
    for folder in folders:
        if folder.parts and not any(other in folder.parents for other in folders):
            entry = {"python": str(folder)} | ({"interpreter": _VENV_PYTHON} if build else {})
            yield _Finding(f"Python benchmarks in {folder}", build, entry)


def _pytest(files: _Files) -> Iterator[_Finding]:
    if tests := files.having(r"def test\w*\([^)]*\bbenchmark\b", "*test*.py", "*bench*.py"):
        options = "--benchmark-only --benchmark-max-time=0.1 --benchmark-json=benchmarks.json"
        command = f"{_VENV_PYTHON} -m pytest -q {shlex.join(tests[:20])} {options}"
        entry = {"name": "pytest", "command": command, "read": "benchmarks.json"}
        yield _Finding("pytest-benchmark", _python_build(files, "pytest-benchmark"), entry)


def _cargo(files: _Files) -> Iterator[_Finding]:
    if "Cargo.toml" in files.names:
        for name in files.having(r"criterion_main!", "benches/*.rs", "*/benches/*.rs"):
            path = PurePosixPath(name)
            target = path.parent.name if path.name == "main.rs" else path.stem
            options = "--noplot --warm-up-time 0.1 --measurement-time 0.3 --output-format bencher"
            command = f"cargo bench -q --workspace --bench {shlex.quote(target)} -- {options}"
            entry = {"name": target, "command": command, "read": "stdout"}
            yield _Finding("Criterion", ["cargo bench --workspace --no-run"], entry)


def _go(files: _Files) -> Iterator[_Finding]:
    names = files.having(r"(?m)^func Benchmark", "*_test.go") if "go.mod" in files.names else []
    for number, package in enumerate(sorted({PurePosixPath(name).parent for name in names}), 1):
        place, program = shlex.quote(f"./{package}"), f"bench{number}.test"
        options = "-test.run='^$' -test.bench=. -test.benchtime=0.1s"
        entry = {"command": f"cd {place} && ./{program} {options}", "read": "stdout"}
        yield _Finding("Go benchmarks", [f"go test -c -o {place}/{program} {place}"], entry)


def _cmake(files: _Files) -> Iterator[_Finding]:
    build = ["cmake -B build -DCMAKE_BUILD_TYPE=Release", "cmake --build build --parallel"]
    linked = r"target_link_libraries\s*\(\s*([\w.-]+)\s[^)]*\bbenchmark(?:::|_main|[\s)])"
    lists = files.having(linked, "*CMakeLists.txt") if "CMakeLists.txt" in files.names else []
    for name in lists:
        for target in dict.fromkeys(re.findall(linked, files.text(name))):
            program = PurePosixPath("build", name).with_name(target)
            yield _Finding("Google Benchmark", build, _google_benchmark(f"./{program}"))


def _google_benchmark(program: str) -> dict[str, str]:
    options = "--benchmark_format=json --benchmark_min_time=0.05"
    return {"command": f"{shlex.quote(program)} {options}", "read": "stdout"}


def _make(files: _Files) -> Iterator[_Finding]:
    """Programs that the Makefile links. If some have "bench" in their names, only those."""
    rules = re.findall(r"(?m)^([\w/-]+)\s*:(?!=)(.*(?:\n\t.*)*)", files.text("Makefile"))
    programs = {
        target: rule
        for target, rule in rules
        if re.search(rf"-o\s*(\$@|{re.escape(target)}(?!\S))", rule)
        or f"{target}.c" in rule.split()
    }
    for target in [each for each in programs if "bench" in each] or list(programs)[:1]:
        is_google = "-lbenchmark" in programs[target]
        entry = _google_benchmark(f"./{target}") if is_google else {"command": f"./{target}"}
        yield _Finding(f"the program {target}", [f"make {target}"], {"name": target} | entry)
