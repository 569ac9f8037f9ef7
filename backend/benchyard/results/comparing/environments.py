"""How the software and settings behind some results differ from those behind others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.differences import Facts, environment_differences
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.loading import environments_by_id

Environments = Mapping[int | None, Facts]  # By id. An unknown id gives an empty environment.
_UNSET = "unset"  # Only one of two runtimes may have variables.


class ReferenceDifference(BaseModel):
    """A fact of the environment whose value is not that of the baseline or the class."""

    name: str
    value: str
    reference: str


def load_environments(session: Session, rows: Iterable[ResultRow]) -> Environments:
    return environments_by_id(session, (row.environment_id for row in rows))


def differences(facts: Facts, reference: Facts) -> list[ReferenceDifference]:
    return [
        ReferenceDifference(
            name=each.name, value=each.after or _UNSET, reference=each.before or _UNSET
        )
        for each in environment_differences(reference, facts)
    ]


def changes(
    environments: Environments, rows: Iterable[ResultRow], before: Iterable[ResultRow]
) -> list[ReferenceDifference]:
    """Compare two sets of results, each of which may have run under several environments."""

    def joined_facts(side: Iterable[ResultRow]) -> Facts:
        seen: dict[str, set[str]] = defaultdict(set)
        for environment_id in {row.environment_id for row in side}:
            for name, value in environments[environment_id].items():
                seen[name] |= {value} if value else set()
        return {name: ", ".join(sorted(values)) for name, values in seen.items()}

    return differences(joined_facts(rows), joined_facts(before))
