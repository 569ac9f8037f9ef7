"""`benchyard.toml`, in which a repository says how it is built and what its benchmarks are."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from benchyard.core.errors import MAX_PROBLEMS, BadInput, Problem, quote
from benchyard.core.text import Label, as_label, decode
from benchyard.core.toml_lines import line_of

CONFIG_FILE = "benchyard.toml"
MAX_CONFIG_BYTES = 200_000
MAX_ENTRIES = 500
STDOUT = "stdout"

_EXAMPLES = {
    "build": 'build = "make"',
    "benchmarks": 'a line [[benchmarks]], and below it command = "./bench"',
    "name": 'name = "sort"',
    "command": 'command = "./sort 1000000"',
    "read": 'read = "stdout" or read = "results.json"',
    "python": 'python = "benchmarks"',
    "interpreter": 'interpreter = ".venv/bin/python"',
    "timeout": "timeout = 120",
}


def _inside_the_repository(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or not path.parts or {"..", ".git"} & {*path.parts}:
        raise ValueError(f"must name a file or folder below {CONFIG_FILE}'s; got {quote(text)}")
    return str(path)


def _shell_command(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("must be a shell command")
    return text.strip()


Command = Annotated[str, Field(max_length=10_000), AfterValidator(_shell_command)]
InnerPath = Annotated[Label, AfterValidator(_inside_the_repository)]


class BenchmarkEntry(BaseModel, extra="forbid", strict=True, frozen=True):
    """A timed command, a command whose output is read, or a folder of Python functions."""

    name: Label | None = None
    command: Command | None = None
    read: InnerPath | None = None
    python: InnerPath | None = None
    interpreter: Label | None = None
    timeout: Annotated[float, Field(gt=0, le=1e7)] | None = None  # Seconds, for one run or call.

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.command) == bool(self.python):
            examples = f"{_EXAMPLES['command']} or {_EXAMPLES['python']}"
            raise ValueError(f"needs exactly one of command and python, such as {examples}")
        if self.read and not self.command:
            raise ValueError("has read, which can only be used with command; remove that line")
        if self.interpreter and not self.python:
            raise ValueError(
                "has interpreter, which can only be used with python; name it in the command"
            )
        return self

    @property
    def title(self) -> str:
        return self.name or self.python or as_label(self.command or "")


class RepoConfig(BaseModel, extra="forbid", strict=True):
    build: Command | None = None
    benchmarks: list[BenchmarkEntry] = Field(min_length=1, max_length=MAX_ENTRIES)

    @property
    def python_paths(self) -> list[str]:
        return sorted({entry.python for entry in self.benchmarks if entry.python})


def parse_config(content: bytes, file: str = CONFIG_FILE) -> RepoConfig:
    """Each problem of the BadInput names its line of `file`, and how to mend it."""
    if len(content) > MAX_CONFIG_BYTES:
        raise BadInput.at(file, f"is over {MAX_CONFIG_BYTES // 1000} kB, the limit")
    text = decode(content)
    try:
        config = RepoConfig.model_validate(tomllib.loads(text))
    except RecursionError:
        raise BadInput.at(file, "its lists or tables are nested too deeply") from None
    except ValidationError as error:
        found = [(item["loc"], _explain(item)) for item in error.errors()[:MAX_PROBLEMS]]
    except ValueError as error:
        raise _syntax_error(str(error), text, file) from None
    else:
        if not (found := _repeated_titles(config)):
            return config
    raise BadInput([Problem(f"{file}, line {line_of(text, at)}", why) for at, why in found])


def _syntax_error(message: str, text: str, file: str) -> BadInput:
    found = re.search(r"line (\d+)", message)
    line = int(found[1]) if found else len(text.rstrip().split("\n"))
    cause = message.partition(" (at ")[0].partition(";")[0]
    advice = f"text needs straight quotes, as in {_EXAMPLES['command']}"
    if "overwrite" in cause or "twice" in cause:
        advice = "each benchmark starts with its own line [[benchmarks]]"
    elif "Unescaped" in cause or "hex" in cause:
        advice = "put text that has a backslash in 'single quotes'"
    return BadInput.at(f"{file}, line {line}", f"not valid TOML ({cause}); {advice}")


def _explain(item: Any) -> str:
    key, is_in_entry = item["loc"][-1], len(item["loc"]) > 1
    if item["type"] == "extra_forbidden":
        own, other = RepoConfig.model_fields, BenchmarkEntry.model_fields
        known, other = (other, own) if is_in_entry else (own, other)
        if key in other:
            where = "above the first" if is_in_entry else "below a"
            return f"{key} belongs {where} line [[benchmarks]]; move it there"
        close = get_close_matches(key, known, 1)
        advice = f"write {close[0]}" if close else f"the keys here are {', '.join(known)}"
        return f"the key {quote(key)} is unknown; {advice}"
    subject = "this benchmark" if isinstance(key, int) else key
    if item["type"] == "value_error":
        return f"{subject} {item['msg'].removeprefix('Value error, ')}"
    problem = "is missing" if item["type"] == "missing" else f"cannot be {quote(item['input'])}"
    return f"{subject} {problem}; write, for example, {_EXAMPLES.get(key, _EXAMPLES['benchmarks'])}"


def _repeated_titles(config: RepoConfig) -> list[tuple[Any, str]]:
    titles = [entry.title for entry in config.benchmarks]
    return [
        (("benchmarks", at, "name"), f"{quote(title)} is listed twice; give this one another name")
        for at, title in enumerate(titles)
        if title in titles[:at]
    ][:MAX_PROBLEMS]
