"""Drafts benchyard.toml from the files of a checkout. It reads them, and runs nothing."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from os.path import normpath
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchyard.core.git_command import Git
from benchyard.core.text import decode

_MAX_READ_BYTES = 200_000
_MAX_NAMED_TESTS = 5  # With more files than this, pytest is given their folders.
_VENV_PYTHON = ".venv/bin/python"
_ASV_FUNCTION = r"(?m)^\s*def (time|peakmem|track)_\w+\("
_SUITE_FOLDER = re.compile(r"(\w+_)?(bench(es|marks?|marking)?|perf(ormance)?)")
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
    build: list[str]  # Shell commands. Those that findings share are run once.
    entry: dict[str, str]  # The keys of its [[benchmarks]].


class _Files:
    """Those that git tracks or would add, by their paths, the shortest first."""

    def __init__(self, folder: Path) -> None:
        listing = Git(folder)("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = (name for name in listing.split("\0")[:-1] if "site-packages/" not in name)
        self.folder, self.names = folder, sorted(filter(str.isprintable, names), key=len)

    def text(self, name: str) -> str:
        with suppress(OSError), (self.folder / name).open("rb") as file:
            return decode(file.read(_MAX_READ_BYTES))
        return ""

    def named(self, *globs: str) -> list[str]:
        return [name for name in self.names if any(fnmatchcase(name, glob) for glob in globs)]

    def having(self, pattern: str, *globs: str) -> list[str]:
        return [name for name in self.named(*globs) if re.search(pattern, self.text(name))]


def draft_config(folder: Path) -> tuple[str, list[str]]:
    """The file's text, and what was found."""
    files = _Files(folder)
    found = [each for find in (_asv, _pytest, _cargo, _go, _cmake) for each in find(files)]
    found = found or list(_make(files))
    if not found:
        return _HEADING + _build_line(["make"] if files.named("Makefile") else []) + _EXAMPLES, []
    text = _HEADING + _build_line(list(dict.fromkeys(s for each in found for s in each.build)))
    for each in found:
        text += "\n[[benchmarks]]\n"
        text += "".join(f"{key} = {_quoted(value)}\n" for key, value in each.entry.items())
    return text, list(dict.fromkeys(each.what for each in found))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # TOML has the same escapes.


def _build_line(steps: list[str]) -> str:
    if len(steps) < 2:
        return "".join(f"build = {_quoted(step)}\n" for step in steps)
    return "\n".join(['build = """', *(_quoted(step)[1:-1] for step in steps), '"""\n'])


def _python_build(files: _Files, requirements: list[str], extras: str = "") -> list[str]:
    """Empty for loose modules, which Benchyard's own Python can import from the checkout."""
    if files.having(
        r"\[(project|build-system|tool\.poetry)[].]|setup\(", "pyproject.toml", "setup.py"
    ):
        requirements = [f".[{extras}]" if extras else ".", *requirements]
    elif files.named("requirements.txt"):
        requirements = ["-r", "requirements.txt", *requirements]
    install = f".venv/bin/pip install -q {shlex.join(requirements)}"
    return ["python3 -m venv .venv", install] if requirements else []


def _asv(files: _Files) -> Iterator[_Finding]:
    if configs := files.named("asv.conf.json", "*/asv.conf.json", "*asv.conf.jsonc"):
        suite, requirements = _asv_settings(files.text(configs[0]))
        suites = [PurePosixPath(normpath(PurePosixPath(configs[0]).parent / suite))]
    else:
        suites, requirements = _loose_suites(files), []
    build = _python_build(files, requirements)
    for path in suites:
        entry = {"python": str(path)} | ({"interpreter": _VENV_PYTHON} if build else {})
        yield _Finding(f"Python benchmarks in {path}", build, entry)


def _asv_settings(config: str) -> tuple[str, list[str]]:
    """The suite's folder, and the packages of its matrix, each in the last version listed.

    The file may have comments and trailing commas, so it is searched and not parsed.
    """
    text = re.sub(r"(?m)(^|\s)//.*", "", config)
    folder = re.search(r'"benchmark_dir"\s*:\s*"([^"]+)"', text)
    matrix = re.search(r'"matrix"\s*:\s*{((?:[^{}]|{[^{}]*})*)', text)
    packages = re.sub(r'"env\w*"\s*:\s*{[^{}]*}|"req"\s*:', "", matrix[1] if matrix else "")
    listed = re.findall(r'"(?:pip\+)?([\w.-]+)"\s*:\s*(\[[^]]*]|"[^"]*"|null)', packages)
    wanted = []
    for name, text_of_versions in listed:
        versions = re.findall(r'"([^"]*)"', text_of_versions)
        if versions and re.fullmatch(r"[\d.]+", versions[-1]):
            wanted.append(f"{name}=={versions[-1]}.*")
        elif versions or "null" not in text_of_versions:  # With null it is not installed.
            wanted.append(name)
    return folder[1] if folder else "benchmarks", wanted


def _loose_suites(files: _Files) -> list[PurePosixPath]:
    """Both sides of a pair get the newer suite, so it must never include the library's folder."""
    paths = map(PurePosixPath, files.having(_ASV_FUNCTION, "*bench*.py", "*perf*.py"))
    suites = {path.parent if _SUITE_FOLDER.fullmatch(path.parent.name) else path for path in paths}
    return sorted(path for path in suites if not suites.intersection(path.parents))


def _pytest(files: _Files) -> Iterator[_Finding]:
    if tests := files.having(r"def test\w*\([^)]*\bbenchmark\b", "*test*.py", "*bench*.py"):
        # In a folder, pytest finds only the files that are named as tests.
        if len(tests) > _MAX_NAMED_TESTS:
            paths = map(PurePosixPath, tests)
            tests = [str(path.parent if path.match("test_*") else path) for path in paths]
        options = "--benchmark-only --benchmark-max-time=0.1 --benchmark-json=benchmarks.json"
        command = f"{_VENV_PYTHON} -m pytest -q {shlex.join(sorted(set(tests)))} {options}"
        build = _python_build(files, ["pytest-benchmark"], _test_extras(files))
        yield _Finding("pytest-benchmark", build, {"command": command, "read": "benchmarks.json"})


def _test_extras(files: _Files) -> str:
    with suppress(ValueError, KeyError, TypeError):
        extras = tomllib.loads(files.text("pyproject.toml"))["project"]["optional-dependencies"]
        return ",".join(name for name in extras if re.fullmatch(r"(test|bench)[a-z]*", name))
    return ""


def _cargo(files: _Files) -> Iterator[_Finding]:
    if files.named("Cargo.toml"):
        for name in files.having(r"criterion_main!", "benches/*.rs", "*/benches/*.rs"):
            path = PurePosixPath(name)
            target = path.parent.name if path.name == "main.rs" else path.stem
            options = "--noplot --warm-up-time 0.1 --measurement-time 0.3 --output-format bencher"
            command = f"cargo bench -q --workspace --bench {shlex.quote(target)} -- {options}"
            entry = {"command": command, "read": "stdout"}
            yield _Finding("Criterion", ["cargo bench --workspace --no-run"], entry)


def _go(files: _Files) -> Iterator[_Finding]:
    names = files.having(r"(?m)^func Benchmark", "*_test.go") if files.named("go.mod") else []
    for package in sorted({PurePosixPath(name).parent for name in names}):
        place = shlex.quote(f"./{package}" if package.parts else ".")
        options = "-test.run='^$' -test.bench=. -test.benchtime=0.1s"
        entry = {"command": f"cd {place} && ./bench.test {options}", "read": "stdout"}
        yield _Finding("Go benchmarks", [f"go test -c -o {place}/bench.test {place}"], entry)


def _cmake(files: _Files) -> Iterator[_Finding]:
    linked = r"target_link_libraries\s*\(\s*([\w.-]+)(?:\s[^)]*)?\sbenchmark(?:::|_main|[\s)])"
    # Many projects build their benchmarks only if an option is on.
    switches = re.findall(r"(?i)option\s*\(\s*(\w*BENCH\w*)", files.text("CMakeLists.txt"))
    configure = ["cmake -B build -DCMAKE_BUILD_TYPE=Release", *(f"-D{s}=ON" for s in switches)]
    for name in files.having(linked, "*CMakeLists.txt") if files.named("CMakeLists.txt") else ():
        for target in dict.fromkeys(re.findall(linked, files.text(name))):
            build = [" ".join(configure), f"cmake --build build --parallel 4 --target {target}"]
            program = PurePosixPath("build", name).with_name(target)
            yield _Finding("Google Benchmark", build, _google_benchmark(f"./{program}"))


def _google_benchmark(program: str) -> dict[str, str]:
    options = "--benchmark_format=json --benchmark_min_time=0.05"
    return {"command": f"{shlex.quote(program)} {options}", "read": "stdout"}


def _make(files: _Files) -> Iterator[_Finding]:
    """The benchmarks that the Makefile links, going by their names, or else its first program."""
    rules = re.findall(r"(?m)^([\w/-]+)\s*:(?!=)(.*(?:\n\t.*)*)", files.text("Makefile"))
    programs = {
        target: rule
        for target, rule in rules
        if re.search(rf"-o\s*(\$@|{re.escape(target)}(?!\S))", rule)
        or f"{target}.c" in rule.split()
    }
    for target in [each for each in programs if "bench" in each] or list(programs)[:1]:
        if "-lbenchmark" in programs[target]:
            entry = _google_benchmark(f"./{target}")
        else:
            entry = {"name": target, "command": f"./{target}"}
        yield _Finding(f"the program {target}", [f"make {target}"], entry)
