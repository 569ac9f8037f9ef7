"""Names the branch of a commit that a node has found in a repository."""

from sqlalchemy.orm import Session

from benchyard.core.text import as_label
from benchyard.db.scope import project_id_of
from benchyard.results.commits.default_branch import USUAL_NAMES
from benchyard.results.writing.branches import lock_history, may_become_default


def branch_in_project(
    session: Session, repository: str, branch: str, default_branch: str | None
) -> str | None:
    """Unless an admin chose the project's default branch, history follows each repository's own.

    Its runs get no branch if the project's has another name. Any other branch that would be taken
    for the project's, such as `main` beside `develop`, is called REPOSITORY:BRANCH.
    """
    project = lock_history(session, project_id_of(session))
    if project.is_default_branch_chosen or not default_branch:
        return branch
    project.default_branch = project.default_branch or default_branch
    is_default = branch == project.default_branch or may_become_default(project, branch)
    if branch == default_branch:
        return branch if is_default else None
    return as_label(f"{repository}:{branch}") if is_default or branch in USUAL_NAMES else branch
