"""Chooses the terms to judge by, and takes a good node's figures as their reference."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import groupby
from statistics import median
from typing import Any

from benchyard.core.acceptance_records import Terms
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.expected_inventory import ExpectedInventory
from benchyard.core.suites import Entry, Suite
from benchyard.stats.acceptance.evidence import Evidence, of_latest_run
from benchyard.stats.acceptance.requirements import Requirements, title_of

DOUBTS = {
    "contended": "Other work disturbed some measurements, so their figures may be too low.",
    "partial": "Only part of a node was measured, so the figures may be too low for a whole one.",
}


def terms_for(
    evidence: Evidence,
    suite: Suite | None,
    chosen: Mapping[str, str],
    load: Callable[[str], Evidence],
) -> Terms:
    """The terms to judge by: the runs' own, unless a `suite` or references are `chosen`.

    `load` finds a reference by what the user chose for it, or else by its name.
    """
    stored = combined_terms(evidence)
    suite = suite or (stored.suite if stored else suite_that_ran(evidence))
    references = {}
    for name, source in reference_sources(suite, chosen).items():
        is_kept = stored and name in stored.references and not {name, ""} & chosen.keys()
        if stored and is_kept and _titles(suite, name) <= _titles(stored.suite, name):
            references[name] = stored.references[name]
        else:
            references[name] = reference_values(suite, name, load(source))
    return Terms(suite=suite, references=references)


def combined_terms(evidence: Evidence) -> Terms | None:
    """A later run replaces what it expects anew, and what it leaves out still holds.

    Otherwise one case that is measured again on one node would end all other demands on all nodes.
    """
    newest_first = (evidence.terms[moment] for moment in sorted(evidence.terms, reverse=True))
    distinct = {terms.model_dump_json(): terms for terms, _ in groupby(newest_first)}
    combined = None
    for terms in distinct.values():
        if combined is None:
            combined = terms
        elif terms.suite.expects_anything:
            combined = _with_earlier(combined, terms)
    return combined


def _with_earlier(later: Terms, earlier: Terms) -> Terms:
    inventory = _inventory(earlier.suite) | _inventory(later.suite)
    changes = {
        "cases": [*later.suite.cases, *_left_out(later, earlier.suite)],
        "expect": ExpectedInventory.model_validate(inventory) if inventory else None,
        "burn_in": later.suite.burn_in or earlier.suite.burn_in,
    }
    references = {
        name: earlier.references.get(name, {}) | later.references.get(name, {})
        for name in earlier.references | later.references
    }
    return Terms(suite=later.suite.model_copy(update=changes), references=references)


def _inventory(suite: Suite) -> dict[str, int | str]:
    return suite.expect.given() if suite.expect else {}


def _left_out(later: Terms, earlier: Suite) -> list[Entry]:
    stated = {each.title: each.expectation for each in Requirements(later).all}
    entries = []
    for entry in earlier.cases:
        for case in entry.expand():
            titles = {name: title_of(case, name) for name in case.result_names}
            expect = {
                name: text
                for name, text in entry.expect.items()
                if name in titles and not stated.get(titles[name])
            }
            if expect or not set(titles.values()) <= stated.keys():
                entries.append(entry_of(case, expect=expect))
    return entries


def reference_sources(suite: Suite, chosen: Mapping[str, str]) -> dict[str, str]:
    """A choice under the name "" is for every reference that has none of its own."""
    names = suite.reference_names
    for name in chosen.keys() - {*names, *[""] * bool(names)}:
        known = f"it has {', '.join(names)}" if names else "no expectation is a share of a run"
        which = f" {quote(name)}" if name else ""
        raise BadInput.at("reference", f"the suite has no reference{which}; {known}")
    return {name: chosen.get(name) or chosen.get("") or name for name in names}


def _titles(suite: Suite, name: str) -> set[str]:
    """The titles of the requirements that are a share of this reference."""
    listed = Requirements(Terms(suite=suite)).all
    return {
        each.title for each in listed if each.expectation and each.expectation.reference == name
    }


def reference_values(suite: Suite, name: str, reference: Evidence) -> dict[str, float]:
    values, wanted = typical_values(suite, reference), _titles(suite, name)
    if missing := sorted(wanted - values.keys()):
        raise BadInput.at("reference", f"{quote(name)} has no valid result for {missing[0]}")
    return {title: values[title] for title in sorted(wanted)}


def typical_values(suite: Suite, evidence: Evidence) -> dict[str, float]:
    """By a requirement's title, the median over the devices, each in its latest run.

    Undisturbed figures come first.
    """
    requirements = Requirements(Terms(suite=suite))
    found: dict[str, dict[bool, list[float]]] = defaultdict(lambda: defaultdict(list))
    for node in evidence.nodes.values():
        grouped = requirements.group(figure for figure in node.figures if figure.is_valid)
        for requirement, devices in grouped.items():
            for figures in map(of_latest_run, devices.values()):
                clean = [each for each in figures if not DOUBTS.keys() & each.flags]
                metric = requirement.case.workload.metric
                value = median(each.headline(metric) for each in clean or figures)
                found[requirement.title][bool(clean)].append(value)
    return {title: median(own[max(own)]) for title, own in found.items()}


def suite_that_ran(evidence: Evidence) -> Suite:
    """For a run that has no terms, a suite of its cases that expects nothing."""
    failures = (failure for node in evidence.nodes.values() for failure in node.failures)
    entries: dict[str, Entry] = {}
    settings = [(each.setting, each.device) for each in evidence.figures]
    settings += [(each.setting, each.case.device) for each in failures]
    for setting, device in dict.fromkeys(settings):
        with suppress(BadInput):  # The workload's package is not installed here.
            case = Case.parse(setting.workload, setting.requested, setting.backend, setting.runtime)
            case = case.on_device(device)
            entries.setdefault(
                json.dumps([title_of(case, None), case.result_names]), entry_of(case)
            )
    if not entries:
        raise NotFound("There is no result of a node to judge, and no suite says what to expect.")
    return Suite.model_construct(cases=list(entries.values()))


def entry_of(case: Case, **fields: Any) -> Entry:
    params = case.params.model_dump(mode="json", exclude_defaults=True)
    names = {"workload": case.workload.name, "backend": case.backend, "runtime": case.runtime}
    return Entry(**names, params=params, device="gpu" if case.asks_for_gpu else None, **fields)
