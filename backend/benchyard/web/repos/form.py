"""Reads the form of a repository's page into the API's own requests."""

from typing import Any, NamedTuple

from benchyard.core.errors import BadInput
from benchyard.core.pair_requests import PairQuestion
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.jobs.requests import RepoRequest
from benchyard.schedules.service import ScheduleRequest
from benchyard.web.forms import Entries, read_pair_limits, validated
from benchyard.web.jobs.form import read_tags


class Action(NamedTuple):
    """One tab of the form."""

    title: str
    purpose: str
    button: str
    revisions: dict[str, tuple[str, str]]  # The label and the help of each field, by its name.


_OR_DEFAULT = "Leave it blank for the default branch."
ACTIONS = {
    "measure": Action(
        "Measure",
        "Run the benchmarks at a revision, and add the results to the history.",
        "Measure",
        {
            "rev": (
                "Revision or range",
                "A branch, tag or commit. A range such as v1.0..main measures each commit that "
                f"the history lacks. {_OR_DEFAULT}",
            )
        },
    ),
    "check": Action(
        "Check",
        "Did a branch make anything slower? This compares it with the commit it started from.",
        "Check",
        {
            "base": ("Base", f"The branch that it would be merged into. {_OR_DEFAULT}"),
            "rev": ("Revision", "The branch, tag or commit to check."),
        },
    ),
    "pair": Action(
        "Pair",
        "Is B faster or slower than A? One node samples both in turn, until it has decided.",
        "Run the pair",
        {
            "base": ("Revision A", f"A branch, tag or commit. {_OR_DEFAULT}"),
            "rev": ("Revision B", f"A branch, tag or commit. {_OR_DEFAULT}"),
        },
    ),
    "bisect": Action(
        "Bisect",
        "Find the first slow commit between a fast revision and a slow one.",
        "Bisect",
        {
            "base": ("Good revision", "A branch, tag or commit from before the slowdown."),
            "rev": ("Bad revision", f"A later one that is slow. {_OR_DEFAULT}"),
        },
    ),
    "follow": Action(
        "Follow a branch",
        "Check the branch on a schedule, and measure each new commit.",
        "Follow",
        {"branch": ("Branch", _OR_DEFAULT)},
    ),
}
BLANK = dict.fromkeys(
    ("rev", "base", "branch", "benchmarks", "threshold", "time", "profile", "name", "tags"), ""
) | {
    "action": "measure",
    "on": "any",
    "runtime": DEFAULT_RUNTIME,
    "base_runtime": DEFAULT_RUNTIME,
    "time_limit_seconds": "",
    "cron": "*/15 * * * *",
    "time_zone": "UTC",
}
# Valid values, for checking the other fields.
STAND_INS = {name: text for name, text in BLANK.items() if name != "action"}
STAND_INS |= {"rev": "HEAD", "base": "HEAD"}
# The form's names for the fields of a request that it names otherwise.
_FIELD_OF_PATH = {
    "runtimes.a": "base_runtime",
    "runtimes.b": "runtime",
    "runtimes": "runtime",
}


def read_run(repo: str, entries: Entries) -> RepoRequest:
    runtime = entries.get("runtime") or DEFAULT_RUNTIME
    return validated(
        RepoRequest,
        **_read_shared(repo, entries),
        kind=entries.get("action"),
        rev=entries.get("rev") or None,
        base=entries.get("base") or None,
        runtimes={"a": entries.get("base_runtime") or runtime, "b": runtime},
        limits=_read_limits(entries),
        profile=bool(entries.get("profile")),
    )


def read_schedule(repo: str, entries: Entries) -> ScheduleRequest:
    run = _read_shared(repo, entries) | {
        "branch": entries.get("branch") or None,
        "runtime": entries.get("runtime") or DEFAULT_RUNTIME,
    }
    when = {name: entries.get(name) for name in ("cron", "time_zone")}
    return validated(ScheduleRequest, run=run, **when)


def with_form_names(error: BadInput) -> BadInput:
    return BadInput(
        [each._replace(field=_FIELD_OF_PATH.get(each.field, each.field)) for each in error.problems]
    )


def _read_shared(repo: str, entries: Entries) -> dict[str, Any]:
    lines = map(str.strip, entries.get("benchmarks", "").splitlines())
    return {
        "repo": repo,
        "benchmarks": list(filter(None, lines)),
        "on": entries.get("on") or "any",
        "name": entries.get("name") or None,
        "tags": read_tags(entries.get("tags", "")),
        "time_limit_seconds": entries.get("time_limit_seconds") or None,
    }


def _read_limits(entries: Entries) -> dict[str, float | None]:
    """The fields are those of any pair, whose threshold is a percentage."""
    asked = validated(PairQuestion, **read_pair_limits(entries))
    return {"threshold": asked.threshold / 100, "seconds": asked.time}
