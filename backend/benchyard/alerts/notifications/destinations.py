"""Adds, edits, lists and deletes a project's destinations, and lists and retries deliveries."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from pydantic import HttpUrl, ValidationError
from sqlalchemy.orm import Session

from benchyard.accounts.access import is_server_admin
from benchyard.alerts.notifications import outbox
from benchyard.alerts.notifications.schemas import (
    DeliveryView,
    DestinationChange,
    DestinationRequest,
    DestinationView,
    NewDestination,
)
from benchyard.alerts.notifications.sending import client, private_network, services, webhook
from benchyard.core.errors import BadInput, Conflict, NotFound
from benchyard.core.moments import now
from benchyard.core.notifications import EVENT_TITLES, Event
from benchyard.core.text import MAX_LABEL
from benchyard.core.validation_wording import plain_message
from benchyard.db.paging import Page, Window
from benchyard.db.periodic_tasks import run_after_commit
from benchyard.db.rows import fetch, insert_unless_present, update_where, view_of
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.notifications import Delivery, Destination, Subscription

MAX_DESTINATIONS = 50  # In one project.


def _view(destination: Destination) -> DestinationView:
    origin = destination.origin
    if origin is None:
        url = HttpUrl(destination.url)
        origin = f"{url.scheme}://{url.host}:{url.port}"
    subscribed = {subscription.event for subscription in destination.subscriptions}
    events = [event for event in EVENT_TITLES if event in subscribed]
    return view_of(DestinationView, destination, origin=origin, events=events)


def _delivery_view(delivery: Delivery) -> DeliveryView:
    return view_of(DeliveryView, delivery, webhook_id=delivery.destination_id)


def _all(session: Session) -> list[Destination]:
    query = sa.select(Destination).where(in_project(session, Destination))
    return list(session.scalars(query.order_by(Destination.id)))


def _read_url(request: DestinationRequest) -> dict[str, Any]:
    """The columns that follow from the URL, and its `host`. No error quotes the URL."""
    scheme = services.scheme_of(request.url)
    is_web = scheme in services.WEB_SCHEMES
    if not is_web and scheme not in services.BY_SCHEME:
        known = ", ".join(f"{each}://" for each in ("https", "http", *services.BY_SCHEME))
        raise BadInput.at("url", f"must start with one of {known}")
    format_ = request.format or ("json" if is_web else "apprise")
    if format_ == "apprise":
        fixed = {"url": request.url, "format": format_, "secret": ""}
        return fixed | client.inspect_apprise_url(request.url)
    if not is_web:
        raise BadInput.at("format", f"{format_} is for a webhook; leave it out for {scheme}://")
    try:
        url = HttpUrl(request.url)
    except ValidationError as error:
        raise BadInput.at("url", plain_message(error.errors()[0])) from None
    names = {"name": url.host, "host": url.host}
    return {"url": str(url), "format": format_, "secret": webhook.new_secret(), **names}


def create(
    session: Session, request: DestinationRequest, author: Token | None, site: str
) -> NewDestination:
    existing = _all(session)
    if len(existing) >= MAX_DESTINATIONS:
        raise Conflict(
            f"The limit of {MAX_DESTINATIONS} destinations is reached; delete one first."
        )
    columns, is_trusted = _read_url(request), is_server_admin(author)
    if private_network.is_plainly_private(columns.pop("host")) and not is_trusted:
        raise BadInput.at("url", private_network.REFUSAL)
    for other in existing:
        if other.format == "apprise" and other.url == request.url:
            raise Conflict(f"Destination {other.id} has this URL already; edit its events instead.")
    destination = Destination(
        **columns | {"name": request.name or columns["name"][:MAX_LABEL]},
        project_id=project_id_of(session),
        site=site,
        allows_private_network=is_trusted,
    )
    session.add(destination)
    session.flush()
    _subscribe(session, destination, request.events)
    return NewDestination(**dict(_view(destination)), secret=destination.secret or None)


def _subscribe(session: Session, destination: Destination, events: Collection[Event]) -> None:
    """An event that it had before keeps its starting time."""
    dropped = (Subscription.destination_id == destination.id, Subscription.event.not_in(events))
    session.execute(sa.delete(Subscription).where(*dropped))
    if rows := [{"destination_id": destination.id, "event": event} for event in set(events)]:
        insert_unless_present(session, Subscription, rows)
    session.expire(destination, ["subscriptions"])


def change(session: Session, destination_id: int, request: DestinationChange) -> DestinationView:
    destination = fetch(session, Destination, destination_id)
    destination.name = request.name or destination.name
    if request.events is not None:
        _subscribe(session, destination, request.events)
    return _view(destination)


def list_destinations(session: Session) -> Page[DestinationView]:
    return Page(items=[_view(destination) for destination in _all(session)])


def delete(session: Session, destination_id: int) -> DestinationView:
    """Also deletes its deliveries, including the pending ones."""
    view = _view(fetch(session, Destination, destination_id))
    session.execute(sa.delete(Destination).filter_by(id=destination_id))
    return view


def send_test(session: Session, destination_id: int) -> DeliveryView:
    destination = fetch(session, Destination, destination_id)
    [delivery] = outbox.queue(session, [destination.id])
    return _delivery_view(delivery)


def list_deliveries(
    session: Session, window: Window, destination_id: int | None = None
) -> Page[DeliveryView]:
    query = sa.select(Delivery).join(Destination).where(in_project(session, Destination))
    if destination_id:
        query = query.where(Destination.id == fetch(session, Destination, destination_id).id)
    return window.newest_first(
        session, query, Delivery.id, lambda rows: [_delivery_view(row) for row in rows]
    )


def retry(session: Session, destination_id: int, delivery_id: int) -> DeliveryView:
    """Makes one more attempt now, with the same `webhook-id`."""
    destination = fetch(session, Destination, destination_id)
    delivery = session.get(Delivery, delivery_id)
    if delivery is None or delivery.destination_id != destination.id:
        raise NotFound(f"Destination {destination_id} has no delivery {delivery_id}.")
    if delivery.state == "delivered":
        raise Conflict(f"Delivery {delivery_id} was already delivered.")
    # One without an error is waiting or under way, and would be sent twice.
    has_failed = (Delivery.id == delivery_id, Delivery.error.is_not(None))
    update_where(session, Delivery, *has_failed, state="pending", due_at=now())
    run_after_commit(session, outbox.SEND_NOTIFICATIONS)
    return _delivery_view(delivery)
