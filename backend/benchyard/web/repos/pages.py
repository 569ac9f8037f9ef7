"""The list of repositories, and a repository's page with the form that measures it."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from benchyard.core.errors import BadInput, UserError
from benchyard.core.text import Label
from benchyard.db.paging import Window
from benchyard.fleet.nodes import runtime_names
from benchyard.jobs import submission
from benchyard.jobs.queries import list_runs
from benchyard.jobs.repo_planning import plan_repo_request
from benchyard.jobs.repos import registry
from benchyard.jobs.run_filter import RunFilter
from benchyard.schedules.cron import time_zones
from benchyard.schedules.service import create_schedule, list_schedules
from benchyard.web.auth import MAY_MANAGE, MAY_READ, Rights, Submitter
from benchyard.web.context import Database
from benchyard.web.forms import (
    BlankForm,
    Entries,
    PageForm,
    PostedForm,
    all_mistakes,
    redirect,
    validated,
)
from benchyard.web.jobs.target_choices import EVERY_NODE, target_choices
from benchyard.web.repos.form import (
    ACTIONS,
    BLANK,
    STAND_INS,
    read_run,
    read_schedule,
    with_form_names,
)
from benchyard.web.repos.run_verdicts import latest_answer, run_verdicts

router = APIRouter(prefix="/repos")
Name = Annotated[Label, Path()]
_LATEST_RUNS = 20


@router.get("", dependencies=[MAY_READ])
def repositories_page(session: Database, form: BlankForm) -> Response:
    return form.render("repos/list.html", repositories=registry.list_repositories(session))


@router.post("", dependencies=[MAY_MANAGE])
def add_repository(session: Database, access: Rights, form: PostedForm) -> Response:
    def add(entries: Entries) -> registry.SavedRepository:
        fields = {name: entries.get(name, "") for name in ("name", "url")}
        return registry.add_repository(session, validated(registry.NewRepository, **fields), access)

    try:
        new = form.attempt(session, add, {"name": "any", "url": "https://example.org/any"})
    except UserError as error:
        return repositories_page(session, form.refused(error, "name", "url"))
    return redirect(f"/repos/{new.name}")


@router.get("/{name}", dependencies=[MAY_READ])
def repository_page(request: Request, name: Name, session: Database) -> Response:
    """Any field of the form can be filled in from the query string."""
    given = {key: text for key, text in request.query_params.items() if key in BLANK and text}
    return _repository_page(name, session, PageForm(request, given))


def _repository_page(name: str, session: Database, form: PageForm) -> Response:
    repository = registry.repository_view(session, name)
    action = form.entries.get("action", BLANK["action"])
    if action not in ACTIONS:
        raise BadInput.at("action", f"must be one of {', '.join(ACTIONS)}")
    targets = target_choices(session, cpus_of=repository.nodes)
    if action not in ("measure", "follow"):  # One node runs a pair.
        del targets[EVERY_NODE]
    # A bisection's user wants to know why, and the profile is of one commit only.
    is_profiled = action == "bisect" and not form.errors
    runs = list_runs(session, Window(limit=_LATEST_RUNS), RunFilter(repo=repository.name))
    return form.render(
        "repos/repository.html",
        BLANK | {"url": repository.url, "profile": "true" * is_profiled},
        repository=repository,
        actions=ACTIONS,
        targets=targets,
        runtimes=runtime_names(session),
        time_zones=time_zones() if action == "follow" else [],
        schedules=[each for each in list_schedules(session) if each.run.repo == repository.name],
        runs=runs,
        verdicts=run_verdicts(session, runs.items),
        latest=latest_answer(session, runs.items),
        units="MB",
    )


@router.post("/{name}/runs")
def submit(name: Name, token: Submitter, session: Database, form: PostedForm) -> Response:
    is_schedule = form.entries.get("action") == "follow"

    def check(entries: Entries) -> object:
        if is_schedule:
            return create_schedule(session, read_schedule(name, entries), token)
        return plan_repo_request(session, read_run(name, entries))

    try:
        with all_mistakes(session, check, form.entries, STAND_INS):
            if is_schedule:
                schedule = create_schedule(session, read_schedule(name, form.entries), token)
                return redirect(f"/schedules/{schedule.id}")
            run = submission.submit_repo(session, read_run(name, form.entries), token)
    except UserError as error:
        shown = with_form_names(error) if isinstance(error, BadInput) else error
        return _repository_page(name, session, form.refused(shown, *BLANK.keys() - {"action"}))
    return redirect(f"/runs/{run.id}")


@router.post("/{name}", dependencies=[MAY_MANAGE])
def change_repository(name: Name, session: Database, access: Rights, form: PostedForm) -> Response:
    try:
        change = validated(registry.RepositoryChange, url=form.entries.get("url", ""))
        registry.change_repository(session, name, change, access)
    except UserError as error:
        return _repository_page(name, session, form.refused(error, "url"))
    return redirect(f"/repos/{name}")


@router.post("/{name}/delete", dependencies=[MAY_MANAGE])
def remove_repository(name: Name, session: Database) -> Response:
    registry.remove_repository(session, name)
    return redirect("/repos")
