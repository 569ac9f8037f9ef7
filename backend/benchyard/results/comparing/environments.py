"""How the software and settings behind some results differ from those behind others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.differences import Facts, environment_differences
from benchyard.db.tables.results import Environment
from benchyard.results.comparing.rows import ResultRow


class ReferenceDifference(BaseModel):
    """A fact of the environment whose value is not that of the baseline or the class."""

    name: str
    value: str
    reference: str


def load_environments(session: Session, rows: Iterable[ResultRow]) -> dict[int | None, Facts]:
    ids = {each.environment_id for each in rows} - {None}
    query = sa.select(Environment.id, Environment.facts).where(Environment.id.in_(ids))
    return defaultdict(dict, session.execute(query).all())


def most_common_facts(environments: Iterable[Facts]) -> dict[str, str]:
    counts = Counter(fact for facts in environments for fact in facts.items())
    ranked = sorted((count, name, value) for (name, value), count in counts.items() if value)
    return {name: value for _, name, value in ranked}


def differences(facts: Facts, reference: Facts) -> list[ReferenceDifference]:
    return [
        ReferenceDifference(name=each.name, value=each.after, reference=each.before)
        for each in environment_differences(reference, facts)
    ]


def changes(
    environments: Mapping[int | None, Facts],
    rows: Iterable[ResultRow],
    before: Iterable[ResultRow],
) -> list[ReferenceDifference]:
    """Between two sets of results, each of which may have run under several environments."""

    def values(side: Iterable[ResultRow]) -> dict[str, str]:
        seen: dict[str, set[str]] = defaultdict(set)
        for environment_id in {each.environment_id for each in side}:
            for name, value in environments[environment_id].items():
                seen[name] |= {value} if value else set()
        return {name: ", ".join(sorted(each)) for name, each in seen.items()}

    return differences(values(rows), values(before))
