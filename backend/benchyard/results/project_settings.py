"""Changes a project's settings. A new default branch reorders its history."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy.orm import Session

from benchyard.accounts.projects import PUBLIC_HELP, rename_project
from benchyard.core.bodies import Body
from benchyard.core.git import repository_page
from benchyard.core.text import Label, Word
from benchyard.db.scope import project_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.projects import Project
from benchyard.results.writing.branches import set_default_branch


def _web_page(address: str) -> str:
    if page := repository_page(address):
        return page
    raise ValueError("must look like https://github.com/OWNER/NAME or git@github.com:OWNER/NAME")


RepositoryUrl = Annotated[str, StringConstraints(max_length=500), AfterValidator(_web_page)]


class SettingsChange(Body):
    """A field that is left out stays as it is."""

    name: Word | None = Field(
        None,
        description="A new name for the project. Only a server admin may set it. "
        "The old name stops working.",
    )
    is_public: bool | None = Field(None, description=PUBLIC_HELP)
    default_branch: Label | None = Field(
        None,
        description="The branch that histories and alerts follow. "
        "With null, Benchyard infers it from the branches of the runs.",
    )
    repository_url: RepositoryUrl | None = Field(
        None, description="The repository's address, used to link to commits. Null removes it."
    )


def change_settings(session: Session, change: SettingsChange, caller: Token) -> Project:
    project, given = project_of(session), change.model_fields_set
    chosen_branch = project.default_branch if project.is_default_branch_chosen else None
    if "default_branch" in given and change.default_branch != chosen_branch:
        set_default_branch(session, change.default_branch)
    if change.name and change.name != project.name:
        rename_project(session, project, change.name, caller)
    if change.is_public is not None:
        project.is_public = change.is_public
    if "repository_url" in given:
        project.repository_url = change.repository_url
    return project
