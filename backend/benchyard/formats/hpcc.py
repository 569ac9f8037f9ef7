"""The HPC Challenge report, in which all MPI ranks run STREAM at once and one prints its table."""

import re
from dataclasses import dataclass, field, replace

from benchyard.core.results import Times
from benchyard.formats.stream_runs import KERNEL_NAMES, Row, RunFacts

_LINE = re.compile(
    r"(?P<banner>This is the DARPA/DOE HPC Challenge)"
    r"|(?P<edge>Begin|End) of StarSTREAM section"
    r"|(?:CommWorldProcs=|Running on (?=\d+ processors))(?P<ranks>\d{1,7})"
    r"|Average (?P<kernel>Copy|Scale|Add|Triad) GB/s (?P<rate>\d{1,9}\.\d{6})"
    r"|Node\(s\) with error (?P<errors>\d{1,7})"
)


@dataclass
class StarStream:
    """What the report says about its StarSTREAM section. Some of it comes at the report's end."""

    ranks: int = 0  # 0 if the report does not say.
    mean_rates: dict[str, float] = field(default_factory=dict)  # Each kernel's mean over ranks.
    failures: list[str] = field(default_factory=list)

    def of_all_ranks(self, facts: RunFacts, rows: list[Row]) -> tuple[RunFacts, list[Row]]:
        """Sums over the ranks. If the report is cut short, it keeps and labels one rank's rows."""
        if self.ranks == 1:
            return facts, rows
        if not self.ranks or any(row.name not in self.mean_rates for row in rows):
            backend = f"HPCC, one rank of {self.ranks or 'several'}"
            return replace(facts, backend=backend, is_one_of_several_ranks=True), rows
        summed = replace(
            facts,
            backend=f"HPCC, sum of {self.ranks} ranks",
            ranks=self.ranks,
            elements=facts.elements and facts.elements * self.ranks,
        )
        # The table's times are those of one rank, so they do not belong to the sum.
        rates = {name: rate * self.ranks for name, rate in self.mean_rates.items()}
        return summed, [Row(row.line, row.name, rates[row.name], Times()) for row in rows]


class Report:
    def __init__(self) -> None:
        self._latest = StarStream()
        self.star: StarStream | None = None  # Set while that section is being read.

    def read(self, line: str) -> bool:
        """Whether the line is one of HPCC's own."""
        if not (found := _LINE.match(line)):
            return False
        if found["banner"]:
            self._latest, self.star = StarStream(), None
        elif found["edge"] == "Begin":
            self._latest = self.star = StarStream(self._latest.ranks)
        elif found["edge"]:
            self.star = None
        elif found["ranks"]:
            self._latest.ranks = int(found["ranks"])
        elif self.star and found["kernel"]:
            self.star.mean_rates[KERNEL_NAMES[found["kernel"].lower()]] = float(found["rate"]) * 1e9
        elif self.star and int(found["errors"]):
            self.star.failures = [f"HPCC reports errors on {found['errors']} ranks."]
        return True
