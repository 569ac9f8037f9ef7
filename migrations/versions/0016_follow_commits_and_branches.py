"""Turn the tags `branch` and `commit` into branches and commits, and make history follow them.

Each commit is placed at its first measurement, since tags give neither parents nor times.
"""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from benchyard.core.git import is_full_hash, may_be_abbreviation, normal_branch, normal_commit

revision = "0016"
down_revision = "0015"

_HISTORY = ("series_id", "is_mainline", "ordered_at", "measured_at", "id")
_LATEST = {
    "latest_result_id": "valid AND NOT is_excluded",
    "latest_non_repeat_id": "valid AND NOT is_excluded AND NOT is_repeat",
    "latest_clean_id": "valid AND NOT is_excluded AND NOT is_repeat AND NOT is_contended",
}
_HAS_GIT = "(branch IS NOT NULL OR commit_id IS NOT NULL)"


def upgrade() -> None:
    _add_columns()
    op.drop_index("ix_results_history", "results")  # Updating the results is quicker without it.
    is_off_default = _name_branches()
    _create_commits(is_off_default)
    _place_reruns()
    _place_results(is_off_default)
    covered = ("value", "valid", "is_excluded", "is_contended", "run_id")
    op.create_index("ix_results_history", "results", [*_HISTORY, *covered])
    op.drop_index("ix_results_run_id", "results")
    op.create_index("ix_results_run_id_series_id", "results", ["run_id", "series_id"])
    _revise_series()


def _add_columns() -> None:
    for name in ("is_mainline", "has_left"):
        column: Any = sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        op.add_column("commits", column)
    op.create_index("ix_commits_project_id_ordered_at", "commits", ["project_id", "ordered_at"])
    for table in ("alerts", "changes"):
        for name in ("previous_commit_id", "first_commit_id"):
            op.add_column(table, sa.Column(name, sa.BigInteger()))
    op.create_index("ix_alerts_first_commit_id", "alerts", ["first_commit_id"])
    op.add_column("series", sa.Column("quiet_through_id", sa.BigInteger()))
    where = sa.text("joined_to_id IS NOT NULL")
    partial: Any = {"postgresql_where": where, "sqlite_where": where}
    op.create_index("ix_series_joined_to_id", "series", ["joined_to_id"], **partial)


def _execute(statement: str, parameters: Any = None) -> Any:
    return None if parameters == [] else op.get_bind().execute(sa.text(statement), parameters)


def _tagged(key: str) -> Any:
    query = "SELECT run_id, value FROM run_tags WHERE key = :key ORDER BY run_id"
    return _execute(query, {"key": key}).all()


def _name_branches() -> str:
    """Returns the SQL condition that a run is on another branch than the default one.

    Before this version, all runs are in the project `default`.
    """
    rows = [{"id": run_id, "branch": normal_branch(name)} for run_id, name in _tagged("branch")]
    _execute("UPDATE runs SET branch = :branch WHERE id = :id", rows)
    seen = [row["branch"] for row in rows if ":" not in row["branch"]]
    if default := [name for name in ("main", "master", "trunk") if name in seen] or seen:
        _execute("UPDATE projects SET default_branch = :name WHERE id = 1", {"name": default[0]})
    condition = "runs.branch <> (SELECT default_branch FROM projects WHERE id = runs.project_id)"
    before_main = seen[: seen.index("main")] if "main" in seen else []
    former_names = [name for name in ("master", "trunk") if name in before_main]
    return " AND ".join([condition, *(f"runs.branch <> '{name}'" for name in former_names)])


def _create_commits(is_off_default: str) -> None:
    names = {run_id: normal_commit(name) for run_id, name in _tagged("commit")}
    full_hashes = defaultdict(set)
    for name in filter(is_full_hash, names.values()):
        full_hashes[name[:7]].add(name)
    for run_id, name in names.items():
        if may_be_abbreviation(name):
            longer = [each for each in full_hashes[name[:7]] if each.startswith(name)]
            names[run_id] = longer[0] if len(longer) == 1 else name
    rows = [{"id": run_id, "sha": sha} for run_id, sha in names.items()]
    _execute(
        """INSERT INTO commits (project_id, sha, ordered_at)
        SELECT project_id, :sha, created_at FROM runs WHERE id = :id ON CONFLICT DO NOTHING""",
        rows,
    )
    _execute(
        """UPDATE runs SET commit_id = (
            SELECT id FROM commits WHERE project_id = runs.project_id AND sha = :sha
        ) WHERE id = :id""",
        rows,
    )
    op.execute(f"""
        UPDATE commits SET
            ordered_at = coalesce((
                SELECT min(measured_at) FROM runs JOIN results ON results.run_id = runs.id
                WHERE runs.commit_id = commits.id
            ), ordered_at),
            is_mainline = EXISTS (
                SELECT 1 FROM runs WHERE commit_id = commits.id AND ({is_off_default}) IS NOT TRUE
            )
    """)


def _place_reruns() -> None:
    """Reruns have no tags, and belong with the run of their suspect."""
    rows = _execute(f"""
        SELECT confirmations.run_id AS id, branch, commit_id FROM confirmations
        JOIN jobs ON jobs.id = confirmations.job_id JOIN runs ON runs.id = jobs.run_id
        WHERE {_HAS_GIT}
    """)
    update = "UPDATE runs SET branch = :branch, commit_id = :commit_id WHERE id = :id"
    _execute(update, [row._asdict() for row in rows])


def _place_results(is_off_default: str) -> None:
    op.execute(f"""
        UPDATE results SET
            commit_id = moved.commit_id,
            is_mainline = moved.is_mainline,
            ordered_at = coalesce(moved.ordered_at, results.measured_at)
        FROM (
            SELECT runs.id, commit_id, ordered_at, ({is_off_default}) IS NOT TRUE AS is_mainline
            FROM runs LEFT JOIN commits ON commits.id = commit_id
            WHERE commit_id IS NOT NULL OR {is_off_default}
        ) AS moved
        WHERE results.run_id = moved.id
    """)


def _revise_series() -> None:
    """Has the affected series analysed again, without notifying anyone of their old results."""
    affected = f"""SELECT series_id FROM results
        WHERE run_id IN (SELECT id FROM runs WHERE {_HAS_GIT})"""
    latest = (
        f"""{column} = (
            SELECT id FROM results WHERE series_id = series.id AND {condition}
            AND is_mainline = true ORDER BY ordered_at DESC, measured_at DESC, id DESC LIMIT 1
        )"""
        for column, condition in _LATEST.items()
    )
    op.execute(f"""
        UPDATE series SET {", ".join(latest)}, revision = revision + 1,
            quiet_through_id = (SELECT max(id) FROM results)
        WHERE id IN ({affected})
    """)
    # Comparisons join the tables for a series that has no such copy.
    op.execute("""DELETE FROM latest_rows
        WHERE series_id IN (SELECT id FROM series WHERE quiet_through_id IS NOT NULL)""")
    op.execute("""UPDATE changes SET verdict = 'noise'
        WHERE EXISTS (SELECT 1 FROM results WHERE id = first_result_id AND NOT is_mainline)""")
