"""Says whether the software or the machine made a slowdown, and what would decide that."""

from benchyard.alerts import pairing, revision_wording
from benchyard.alerts.schemas import ControlView
from benchyard.core.differences import Difference
from benchyard.core.git import commit_url
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.triage import blames_machine
from benchyard.db.tables.alerts import Change
from benchyard.fleet.former_software import command_to_add, is_software
from benchyard.results.monitoring import SeriesInfo

_MOVED_TOGETHER = (
    "Most benchmarks on this machine slowed down together and then recovered, which points to the "
    "machine. However, a slowdown in shared code that was fixed later would look the same."
)
_UNKNOWN = "The cause is not known."


def control_view(
    change: Change, series: SeriesInfo, pair_id: int | None, address: str | None
) -> ControlView | None:
    """`address` is that of the repository which has the change's commits."""
    if not change.is_worse:
        return None
    control, pair, command = change.control or "uncontrolled", change.pair_evidence, None
    is_repository = series.source == REPO_SOURCE
    sides = "the two revisions" if is_repository else "the old and the new software"
    if pair and pair.verdict == "slower":  # Also in the seconds until the next analysis.
        text = f"A paired run of {sides} confirms the slowdown: {pair.full_sentence}"
        text = revision_wording.describe_slower(change, series, pair) if is_repository else text
    elif control == "pair_not_slower":
        ending = f": {pair.full_sentence}" if pair else "."
        text = f"A paired run of {sides} points to the machine{ending}"
    elif control == "same_software":
        text = _same_software(change)
    elif control == "moved_together":
        text = _MOVED_TOGETHER
    elif _is_pair_to_come(change, series, pair_id):
        text = f"A paired run of {sides} will look for the cause."
        text += " If it confirms the slowdown, a bisection follows." if is_repository else ""
    elif is_repository and (why := revision_wording.why_uncontrolled(change, series)):
        text = f"{_UNKNOWN} {why}"
    else:
        command = None if pair_id else _command(change, series)
        text = f"{_UNKNOWN} {_why_uncontrolled(change, series, pair_id, command)}"
    is_shown = control == "pair_slower"
    commit = pair.bisection.first_slow if pair and pair.bisection else None
    return ControlView(
        cause="machine" if blames_machine(control) else "software" if is_shown else "unknown",
        evidence=control,
        text=text,
        pair=pair,
        pair_id=pair_id,
        bisection_id=change.bisection_run_id,
        commit_url=commit_url(address, commit) if commit else None,
        command=command,
    )


def _can_be_paired(change: Change) -> bool:
    is_open = change.verdict in ("suspected", "confirmed") and not change.alert.is_closed
    return is_open and change.should_notify and not change.pair


def _is_pair_to_come(change: Change, series: SeriesInfo, pair_id: int | None) -> bool:
    return _can_be_paired(change) and bool(pair_id or pairing.is_possible(series, change.software))


def _command(change: Change, series: SeriesInfo) -> str | None:
    if not (_can_be_paired(change) and change.software and series.node):
        return None
    return command_to_add(series.node, **change.software)


def _has_other_code(change: Change) -> bool:
    return bool(change.tags) or change.first_commit_id != change.previous_commit_id


def _same_software(change: Change) -> str:
    differences = [Difference(**each) for each in change.environment]
    has_other_commit = change.first_commit_id != change.previous_commit_id
    has_other_packages = any(is_software(each.name) for each in differences)
    if has_other_commit or has_other_packages or (change.tags and change.recovered_at):
        return "The new software has also run at the former speed, so the machine is the cause."
    if differences:
        listed = "; ".join(map(str, differences))
        return f"The software is the same, but the machine's settings changed: {listed}."
    if change.tags:
        names = ", ".join(each["name"] for each in change.tags)
        return (
            f"The only differences are tags that change with every run ({names}), so the machine "
            "is the cause. If the code changes between runs too, give each run its commit."
        )
    return "The recorded software did not change, so the machine is the cause."


def _why_uncontrolled(
    change: Change, series: SeriesInfo, pair_id: int | None, command: str | None
) -> str:
    if pair := change.pair_evidence:
        if pair.is_not_slower:
            text = f"A paired run rules out the changed packages: {pair.full_sentence}"
            limit = " The commit or the tags changed too, and the paired run could not test that."
            return text + limit * _has_other_code(change)
        outcome = "failed" if pair.verdict == "failed" else "was inconclusive"
        return f"A paired run of the old and the new software {outcome}: {pair.full_sentence}"
    if command:
        return (
            "Benchyard can find it by measuring the old and the new software side by side. "
            f"To install the old software, run this on {series.where}: `{command}`"
        )
    if not series.is_software_known:
        return (
            "These results were posted or imported, so Benchyard cannot run the old software "
            "again to rule out the machine."
        )
    if change.control is None:
        return "This alert is from an earlier version of Benchyard, which did not look for causes."
    return "The old software was not run again, so the machine has not been ruled out."
