"""The detector's score before and after dropping the spells that a machine's series share.

The set does not say which series share a machine. This assumes that stretches of one source and
folder that start at the same index were measured together. Nothing is tuned here.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from benchmarks.detection import Series, score, set_from_command_line, tally_reports
from benchyard.stats.changes.detection import find_change_points
from benchyard.stats.changes.machine import SpellEdges, edge_bounds, have_moved_together


def machine_of(series: Series) -> tuple[str, str]:
    name, _, stretch = series.id.rpartition("#")
    depth = 3 if series.source == "openblas-asv" else 1  # Only its ids name their machine.
    return "/".join(name.split("/")[:depth]), stretch.partition("-")[0]


def edges(series: Series, start: int, end: int) -> SpellEdges:
    log_times = (np.log(series.values) * (-1 if "/s)" in series.id else 1)).tolist()
    return SpellEdges(*(log_times[a:b] for a, b in edge_bounds(start, end, len(log_times))))


def without_spells(series: Series, reports: list[int], neighbours: Sequence[Series]) -> list[int]:
    dropped: set[int] = set()
    for start, end in pairwise(reports):
        own = edges(series, start, end)
        others = ((each.id.partition("[")[0], edges(each, start, end)) for each in neighbours)
        if own.is_measured and own.has_moved and have_moved_together(others):
            dropped |= {start, end}
    return [each for each in reports if each not in dropped]


def main() -> None:
    machines = defaultdict(list)
    for series in set_from_command_line(__doc__):
        machines[machine_of(series)].append(series)
    before, after = [], []
    for neighbours in machines.values():
        for series in neighbours:
            reports = find_change_points(series.values)
            before.append(tally_reports(series, reports))
            after.append(tally_reports(series, without_spells(series, reports, neighbours)))
    shared = sum(len(each) for each in machines.values() if len(each) > 2)
    print(f"{shared} of {len(before)} series share a machine with at least two others")
    for label, tallies in (("Before", np.array(before)), ("After", np.array(after))):
        f1, alarms = score(tallies)
        count = tallies[:, 3].sum()
        print(f"{label}: F1 {f1:.3f}, {alarms:.2f} false alarms per 1,000 steady points ({count})")


if __name__ == "__main__":
    main()
