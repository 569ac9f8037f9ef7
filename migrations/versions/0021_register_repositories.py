"""Register repositories, and run their benchmarks as jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "repositories",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("url_key", sa.Text(), nullable=False),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_repositories_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_repositories")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_repositories_url_key", "repositories", ["url_key"])

    op.create_table(
        "followed_branches",
        sa.Column("schedule_id", ID, nullable=False),
        sa.Column("commit", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["schedule_id"],
            ["schedules.id"],
            name=op.f("fk_followed_branches_schedule_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("schedule_id", name=op.f("pk_followed_branches")),
    )
    op.create_table(
        "repo_jobs",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("run_id", ID, nullable=False),
        sa.Column("repository_id", ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("task_json", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("measure_on", sa.Text(), nullable=True),
        sa.Column("run_ids", sa.JSON(), nullable=False),
        sa.Column("last_run_id", sa.BigInteger(), nullable=True),
        sa.Column("outcome_json", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("share_done", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_repo_jobs_job_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], name=op.f("fk_repo_jobs_repository_id")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_repo_jobs_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_repo_jobs")),
    )
    op.create_index("ix_repo_jobs_run_id", "repo_jobs", ["run_id"])

    op.add_column("jobs", sa.Column("repo_url_key", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("base_runtime", sa.Text(), nullable=True))
    op.add_column(
        "nodes", sa.Column("allowed_repos", sa.JSON(), nullable=False, server_default="[]")
    )
    op.add_column("nodes", sa.Column("repo_refusal", sa.Text(), nullable=True))

    # A repository's job has results of one name that differ in their parameters.
    of_jobs = sa.text("job_id IS NOT NULL")
    op.drop_index("ix_results_job_id_name", "results")
    op.create_index(
        "ix_results_job_id_problem_key",
        "results",
        ["job_id", "problem_key"],
        unique=True,
        postgresql_where=of_jobs,
        sqlite_where=of_jobs,
    )
