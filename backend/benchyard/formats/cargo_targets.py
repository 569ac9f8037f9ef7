"""Tracks the current target of a `cargo bench` log, since two targets may use the same names."""

import re

from benchyard.core.results import Params
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.memory_limits import MAX_ROWS, forget_oldest
from benchyard.formats.parsed_file import ParsedFile

# As in "Running benches/json.rs (target/release/deps/json-0a1b)". Old versions of cargo print
# only the executable, whose name is the target's name and a hash that changes between builds.
_RUNNING = re.compile(
    r"Running .{0,1000}?(?:deps[/\\]([\w-]{1,200})-(\w{1,16})|[/\\](\w{1,200})-([0-9a-f]{16}))\b"
)
_FINISHED = re.compile(r"Finished .{1,100} target\(s\) in ")
_TESTS = re.compile(r"running \d{1,9} (?:test|benchmark)s?$")
_MAX_WAITING = 1000
_NO_TARGETS = (
    "Some names come more than once, and are read as repeated runs. If they belong to different "
    "targets, import a log that has cargo's 'Running' lines: cargo bench 2>&1."
)


class Targets:
    def __init__(self, parsed: ParsedFile) -> None:
        self._parsed = parsed
        self._target = ""
        self._executables: set[str] = set()
        self._occurrences = Occurrences(parsed)
        self._is_one_program = False  # Whether the log shows that no other run began meanwhile.
        self._without_target: dict[int, None] = {}  # Hashes of names.
        self._announced: dict[int, list[Params]] = {}  # By the hashes of names.

    def read(self, line: str) -> bool:
        """Whether this line starts or ends a target."""
        if not line.startswith(("Running ", "Finished ", "running ", "test result: ", "error")):
            return False
        if found := _RUNNING.match(line):
            executable = "-".join(filter(None, found.groups()))
            if executable in self._executables or len(self._executables) > MAX_ROWS:
                self._start_run()
            self._executables.add(executable)
            self._target, self._is_one_program = found[1] or found[3], True
        elif _FINISHED.match(line):
            self._start_run()
            self._target, self._is_one_program, self._announced = "", False, {}
        elif line.startswith("error: bench failed"):
            self._announced = {}
        elif _TESTS.match(line):
            if not self._target:
                self._occurrences, self._is_one_program = Occurrences(self._parsed), True
        elif line.startswith("test result: "):
            self._is_one_program = bool(self._target)
        else:
            return False
        return True

    def _start_run(self) -> None:
        self._executables, self._occurrences = set(), Occurrences(self._parsed)

    def announce(self, name: str) -> None:
        """Notes a benchmark's start. Its result may come after later targets were announced."""
        if self._target:
            forget_oldest(self._announced)
            waiting = self._announced.setdefault(hash(name), [])
            if len(waiting) < _MAX_WAITING:
                waiting.append(self._next_params(name))

    def params(self, name: str) -> Params:
        """Call this once for each benchmark that ran, even if it failed."""
        if waiting := self._announced.get(hash(name)):
            if len(waiting) == 1:
                del self._announced[hash(name)]
            return waiting.pop(0)
        return self._next_params(name)

    def _next_params(self, name: str) -> Params:
        if self._target:
            # Packages of one workspace may have targets of the same name.
            return {"in": self._target} | self._occurrences.count(name, self._target)
        if self._is_one_program and (occurrence := self._occurrences.count(name)):
            return occurrence
        if hash(name) in self._without_target:
            self._parsed.note(_NO_TARGETS)
        forget_oldest(self._without_target)
        self._without_target[hash(name)] = None
        return {}
