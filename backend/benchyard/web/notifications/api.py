from fastapi import APIRouter, Request

from benchyard.alerts.notifications import destinations
from benchyard.alerts.notifications.schemas import (
    DeliveryView,
    DestinationChange,
    DestinationRequest,
    DestinationView,
    NewDestination,
)
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_MANAGE, Caller
from benchyard.web.context import Database, Id, Paging, site_address

_routes = APIRouter()


@_routes.get("", dependencies=[MAY_MANAGE])
def list_destinations(session: Database) -> Page[DestinationView]:
    """List the mail addresses, chat rooms and webhooks that get notifications."""
    return destinations.list_destinations(session)


@_routes.post("", status_code=201, dependencies=[MAY_MANAGE])
def add_destination(
    request: Request, destination: DestinationRequest, token: Caller, session: Database
) -> NewDestination:
    """Add a mail address, a chat room or a webhook. It hears of the events from now on."""
    return destinations.create(session, destination, token, site_address(request))


@_routes.patch("/{destination_id}", dependencies=[MAY_MANAGE])
def edit_destination(
    destination_id: Id, change: DestinationChange, session: Database
) -> DestinationView:
    """Rename a destination, or replace the events that it subscribes to."""
    return destinations.change(session, destination_id, change)


@_routes.delete("/{destination_id}", dependencies=[MAY_MANAGE])
def delete_destination(destination_id: Id, session: Database) -> DestinationView:
    """Delete a destination and its unsent messages."""
    return destinations.delete(session, destination_id)


@_routes.post("/{destination_id}/test", status_code=202, dependencies=[MAY_MANAGE])
def send_test(destination_id: Id, session: Database) -> DeliveryView:
    """Queue a test message for a destination."""
    return destinations.send_test(session, destination_id)


@_routes.get("/{destination_id}/deliveries", dependencies=[MAY_MANAGE])
def list_deliveries(destination_id: Id, session: Database, window: Paging) -> Page[DeliveryView]:
    """List the latest messages to a destination, and whether they arrived."""
    return destinations.list_deliveries(session, window, destination_id)


@_routes.post(
    "/{destination_id}/deliveries/{delivery_id}/retry", status_code=202, dependencies=[MAY_MANAGE]
)
def retry_delivery(destination_id: Id, delivery_id: Id, session: Database) -> DeliveryView:
    """Send a message again now, with the same delivery id."""
    return destinations.retry(session, destination_id, delivery_id)


router = APIRouter()
router.include_router(_routes, prefix="/notifications", tags=["notifications"])
router.include_router(_routes, prefix="/webhooks", tags=["webhooks"])  # Another name for the same.
