"""Drafts a suite's expectations from the run of a good node."""

import math
from collections import defaultdict
from typing import Any

from benchyard.core.cases import Case
from benchyard.core.errors import Conflict
from benchyard.core.expected_inventory import ExpectedInventory, facts_of
from benchyard.core.suite_toml import suite_toml
from benchyard.core.suites import Suite
from benchyard.core.unit_formatting import axis_scale
from benchyard.core.units import unit_of
from benchyard.core.wording import plural
from benchyard.stats.acceptance.evidence import Evidence
from benchyard.stats.acceptance.references import (
    DOUBTS,
    combined_terms,
    entry_of,
    suite_that_ran,
    typical_values,
)
from benchyard.stats.acceptance.requirements import title_of

DEFAULT_MARGIN, MAX_MARGIN = 5, 90  # In percent.
_SMALLEST = 1e-12  # No limit can be drafted from a figure of zero.
_MEMORY_MARGIN = 0.01  # Usable memory differs a little between kernels.


def draft_expectations(evidence: Evidence, suite: Suite | None, margin_percent: float) -> str:
    """A suite in TOML that expects these nodes' inventory, and their figures less the margin."""
    _require_good(evidence)
    stored = combined_terms(evidence)
    suite = suite or (stored.suite if stored else suite_that_ran(evidence))
    values, entries = typical_values(suite, evidence), []
    for case in (case for entry in suite.cases for case in entry.expand()):
        titles = (title_of(case, name) for name in case.result_names)
        if missing := [title for title in titles if values.get(title, 0) < _SMALLEST]:
            raise Conflict(f"There is no result for {missing[0]} to draft from.")
        expect = {
            name: _bound(case, values[title_of(case, name)], margin_percent / 100)
            for name in case.result_names
        }
        entries.append(entry_of(case, expect=expect))
    inventory = _shared_inventory(evidence, suite.expect.nodes if suite.expect else None)
    flags = {flag for figure in evidence.figures for flag in figure.flags}
    nodes = plural(len(evidence.nodes), "node")
    comments = [
        f"Drafted from {nodes}, with a margin of {margin_percent:g}%.",
        *(text for flag, text in DOUBTS.items() if flag in flags),
    ]
    drafted = suite.model_copy(update={"cases": entries, "expect": inventory})
    return "".join(f"# {line}\n" for line in comments) + suite_toml(drafted)


def _require_good(evidence: Evidence) -> None:
    if evidence.unfinished_jobs:
        raise Conflict("The run has not finished. Draft from it when it has.")
    for node in evidence.nodes.values():
        if node.failures or not all(figure.is_valid for figure in node.figures):
            cause = node.failures[0].case.error if node.failures else "A result is wrong."
            raise Conflict(f"{node.record.hostname} is not a good node to draft from. {cause}")


def _bound(case: Case, value: float, margin: float) -> str:
    """It has three digits, rounded so that the margin never shrinks."""
    unit = unit_of(case.workload.metric)
    limit = unit.sped_up(value, 1 - margin)
    divisor, label = axis_scale(unit.metric, limit, "MB")
    step = 10.0 ** (math.floor(math.log10(limit / divisor)) - 2)
    sign, rounded = ("<=", math.ceil) if unit.lower_is_better else (">=", math.floor)
    return f"{sign} {rounded(limit / divisor / step) * step:g} {label}"


def _shared_inventory(evidence: Evidence, nodes: int | None) -> ExpectedInventory:
    """The facts in which all nodes agree."""
    found: dict[str, set[Any]] = defaultdict(set)
    for node in evidence.nodes.values():
        for name, values in facts_of(node.record).items():
            found[name].update(values)
    memory = found.pop("memory", {None})
    facts = {name: own.pop() for name, own in found.items() if len(own) == 1 and own != {"none"}}
    if None not in memory:
        gibibytes = min(memory) * (1 - _MEMORY_MARGIN) / 2**30
        facts["memory"] = f">= {math.floor(10 * gibibytes) / 10:g} GiB"
    return ExpectedInventory(**facts, nodes=nodes)
