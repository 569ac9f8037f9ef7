from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.accounts import members, people
from benchyard.accounts.members import MemberChange
from benchyard.accounts.people import PersonChange
from benchyard.core.errors import BadInput, Conflict
from benchyard.web.accounts.settings_tabs import settings_tabs
from benchyard.web.auth import MAY_ADMINISTER, Rights, ServerAdmin
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PageForm, PostedForm, redirect, validated
from benchyard.web.templates import render

router = APIRouter(prefix="/people", dependencies=[MAY_ADMINISTER])


@router.get("")
def people_page(request: Request, session: Database, window: Paging) -> Response:
    page, tabs = people.list_people(session, window), settings_tabs(request, session)
    return render(request, "accounts/people.html", people=page, tabs=tabs)


@router.get("/{person_id}")
def person_page(person_id: Id, form: BlankForm, session: Database) -> Response:
    return _person_page(form, session, person_id)


def _person_page(form: PageForm, session: Session, person_id: int) -> Response:
    [person] = people.person_views(session, [people.fetch_person(session, person_id)])
    defaults = {
        "name": person.name,
        "email": person.email or "",
        "is_admin": "true" if person.is_admin else "false",
    }
    tabs = settings_tabs(form.request, session)
    return form.render("accounts/person.html", defaults, person=person, tabs=tabs)


@router.post("/{person_id}")
def change_person(
    person_id: Id, form: PostedForm, caller: ServerAdmin, session: Database
) -> Response:
    fields = {name: form.entries.get(name) for name in ("name", "is_admin")}
    try:
        change = validated(PersonChange, email=form.entries.get("email") or None, **fields)
        changed = people.change_person(session, person_id, change, caller)
    except (BadInput, Conflict) as error:
        session.rollback()
        return _person_page(form.refused(error, "email", *fields), session, person_id)
    return redirect(
        "/signin" if person_id == caller.user_id and not changed.is_admin else "/people"
    )


@router.post("/{person_id}/roles")
def set_role(
    person_id: Id, form: PostedForm, caller: ServerAdmin, access: Rights, session: Database
) -> Response:
    project = access.project_named(session, form.entries.get("in_project", ""))
    if role := form.entries.get("role"):
        members.set_role(
            session, project, person_id, validated(MemberChange, role=role).role, caller
        )
        return redirect(f"/people/{person_id}")
    members.remove_member(session, project, person_id, caller)
    return redirect("/people")


@router.post("/{person_id}/remove")
def remove_person(person_id: Id, caller: ServerAdmin, session: Database) -> Response:
    people.remove_person(session, person_id, caller)
    return redirect("/people")
