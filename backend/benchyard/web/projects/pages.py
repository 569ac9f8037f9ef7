from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from benchyard.accounts import projects
from benchyard.accounts.access import Access
from benchyard.accounts.projects import ProjectRequest, project_view
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.projects import DEFAULT_PROJECT, DEFAULT_PROJECT_ID
from benchyard.db.tables.projects import Project
from benchyard.results.commits import branch_names
from benchyard.results.project_settings import SettingsChange, change_settings
from benchyard.web.accounts.settings_tabs import settings_tabs
from benchyard.web.auth import MAY_ADMINISTER, MAY_MANAGE, MAY_READ, Manager, Rights
from benchyard.web.context import Database
from benchyard.web.forms import BlankForm, Entries, PageForm, PostedForm, redirect, validated
from benchyard.web.project_links import address_in_project
from benchyard.web.request_project import CurrentProject

router = APIRouter()


@router.get("/settings", dependencies=[MAY_MANAGE])
def settings_page(form: BlankForm, session: Database, project: CurrentProject) -> Response:
    return _settings_page(form, session, project)


@router.post("/settings")
def save_settings(
    caller: Manager, form: PostedForm, session: Database, project: CurrentProject
) -> Response:
    fields = ("default_branch", "repository_url")

    def save(entries: Entries) -> Project:
        change = validated(
            SettingsChange,
            name=entries.get("name"),
            is_public=entries.get("readers") == "anyone",
            **{name: entries.get(name) or None for name in fields},
        )
        return change_settings(session, change, caller)

    try:
        saved = form.attempt(session, save, dict.fromkeys(fields, "") | {"name": project.name})
    except (BadInput, Conflict) as error:
        return _settings_page(form.refused(error, "name", *fields), session, project)
    path = "/settings?saved"
    return redirect(path if saved.name == project.name else address_in_project(path, saved.name))


def _settings_page(form: PageForm, session: Session, project: Project) -> Response:
    defaults = {
        "name": project.name,
        "default_branch": (project.is_default_branch_chosen and project.default_branch) or "",
        "repository_url": project.repository_url or "",
        "readers": "anyone" if project.is_public else "members",
    }
    is_default = project.id == DEFAULT_PROJECT_ID
    return form.render(
        "accounts/settings.html",
        defaults,
        tabs=settings_tabs(form.request, session),
        branches=branch_names(session),
        is_default=is_default,
        is_opened_by_variable=is_default and form.request.app.state.settings.anonymous_read,
    )


@router.get("/projects", dependencies=[MAY_READ])
def projects_page(form: BlankForm, session: Database, access: Rights) -> Response:
    return _projects_page(form, session, access)


@router.post("/projects", dependencies=[MAY_ADMINISTER])
def create_project(form: PostedForm, session: Database, access: Rights) -> Response:
    try:
        request = validated(ProjectRequest, name=form.entries.get("name"))
        created = projects.create_project(session, request)
    except (BadInput, Conflict) as error:
        return _projects_page(form.refused(error, "name"), session, access)
    return redirect(address_in_project("/members", created.name))


@router.post("/projects/delete", dependencies=[MAY_ADMINISTER])
def delete_project(session: Database, project: CurrentProject) -> Response:
    projects.delete_project(session, project)
    return redirect(address_in_project("/projects", DEFAULT_PROJECT))


def _projects_page(form: PageForm, session: Session, access: Access) -> Response:
    views = [project_view(access, each) for each in form.request.state.readable_projects]
    tabs = settings_tabs(form.request, session)
    return form.render("accounts/projects.html", projects=views, tabs=tabs)
