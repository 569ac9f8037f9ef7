from dataclasses import replace

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import destinations
from benchyard.alerts.notifications.schemas import (
    DestinationChange,
    DestinationRequest,
    NewDestination,
)
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.notifications import DEFAULT_EVENTS, EVENT_TITLES, MAIL_EXAMPLE
from benchyard.db.paging import Window
from benchyard.web.auth import MAY_MANAGE, Caller
from benchyard.web.context import Database, Id, Paging, site_address
from benchyard.web.forms import (
    BlankForm,
    Entries,
    PageForm,
    Posted,
    PostedForm,
    redirect,
    validated,
)

router = APIRouter()
_PAGE = "/notifications"
_TEXT_FIELDS = ("url", "name", "format")


def _render(
    form: PageForm, session: Session, window: Window, created: NewDestination | None = None
) -> Response:
    return form.render(
        "notifications.html",
        {"events": "" if form.errors else ",".join(DEFAULT_EVENTS)},
        destinations=destinations.list_destinations(session).items,
        deliveries=destinations.list_deliveries(session, window),
        created=created,
        event_titles=EVENT_TITLES,
        mail_example=MAIL_EXAMPLE,
    )


def _ticked_events(entries: Entries) -> list[str]:
    return [event for event in entries.get("events", "").split(",") if event]


@router.get(_PAGE, dependencies=[MAY_MANAGE])
def notifications_page(form: BlankForm, session: Database, window: Paging) -> Response:
    return _render(form, session, window)


@router.get("/webhooks", dependencies=[MAY_MANAGE])
def webhooks_page() -> Response:
    return redirect(_PAGE)


@router.post(_PAGE, dependencies=[MAY_MANAGE])
def add_destination(form: PostedForm, token: Caller, session: Database) -> Response:
    def create(entries: Entries) -> NewDestination:
        given = {name: entries[name] for name in _TEXT_FIELDS if entries.get(name)}
        asked = validated(DestinationRequest, **{"url": ""} | given, events=_ticked_events(entries))
        return destinations.create(session, asked, token, site_address(form.request))

    try:
        created = form.attempt(session, create, {"name": "", "events": DEFAULT_EVENTS[0]})
    except (BadInput, Conflict) as error:
        without_url = replace(form, entries={**form.entries, "url": ""})  # It may hold a password.
        return _render(without_url.refused(error, *_TEXT_FIELDS, "events"), session, Window())
    if created.secret:
        return _render(PageForm(form.request), session, Window(), created)
    return redirect(_PAGE)


@router.post("/notifications/{destination_id}", dependencies=[MAY_MANAGE])
def edit_events(destination_id: Id, entries: Posted, session: Database) -> Response:
    change = validated(DestinationChange, events=_ticked_events(entries))
    destinations.change(session, destination_id, change)
    return redirect(_PAGE)


@router.post("/notifications/{destination_id}/delete", dependencies=[MAY_MANAGE])
def delete_destination(destination_id: Id, session: Database) -> Response:
    destinations.delete(session, destination_id)
    return redirect(_PAGE)


@router.post("/notifications/{destination_id}/test", dependencies=[MAY_MANAGE])
def send_test(destination_id: Id, session: Database) -> Response:
    destinations.send_test(session, destination_id)
    return redirect(_PAGE)


@router.post(
    "/notifications/{destination_id}/deliveries/{delivery_id}/retry", dependencies=[MAY_MANAGE]
)
def retry_delivery(destination_id: Id, delivery_id: Id, session: Database) -> Response:
    destinations.retry(session, destination_id, delivery_id)
    return redirect(_PAGE)
