"""What `accept` and `suites expect` are given: runs of a server, or the files of nodes."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchyard.cli.options import Repeated, argument, key_values, option
from benchyard.cli.requests import is_suite_file, load_suite, read_suite
from benchyard.core.errors import BadInput
from benchyard.core.text import parse_pairs

if TYPE_CHECKING:
    from benchyard.core.suites import Suite
    from benchyard.stats.acceptance.evidence import Evidence

SOURCES = argument(
    "The results to use. Give the ids of runs on the server, or give files, which need no server: "
    "files from `bench --output`, exports in JSON Lines, or folders of such files.",
    metavar="RUN|FILE",
    default=None,
)
TAGS = key_values("Use every run on the server that has this tag.")
NAME = option("Use every run on the server that has this name.")


@dataclass(frozen=True)
class Delivery:
    sources: list[str]
    tags: Repeated
    name: str | None
    suite: str | None

    def __post_init__(self) -> None:
        if not (self.sources or self.tags or self.name):
            raise BadInput.at(
                "RUN", "give a run's id, a file from `bench --output`, --tag or --name"
            )
        if self.is_local and (self.tags or self.name):
            raise BadInput.at(
                "--tag" if self.tags else "--name",
                "selects runs on the server, so it cannot be combined with files",
            )
        if self.is_local and any(each.isdecimal() for each in self.sources):
            advice = "to use both, import the files first (for a file named 12, write ./12)"
            raise BadInput.at("RUN", f"give either run ids or files; {advice}")

    @property
    def is_local(self) -> bool:
        return not all(each.isdecimal() for each in self.sources)

    def request(self) -> dict[str, Any]:
        suite = self.suite
        return {
            "run_ids": list(map(int, self.sources)),
            "tags": parse_pairs(self.tags or [], "--tag"),
            "name": self.name,
            "suite": read_suite(Path(suite)) if suite and is_suite_file(suite) else suite,
        }

    def read(self) -> tuple["Evidence", "Suite | None"]:
        from benchyard.acceptance.node_files import read_evidence

        suite = load_suite(self.suite) if self.suite else None
        return read_evidence(map(Path, self.sources)), suite
