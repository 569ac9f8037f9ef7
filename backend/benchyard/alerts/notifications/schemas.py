"""The API's requests and replies about destinations and their deliveries."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from benchyard.core.bodies import Body
from benchyard.core.notifications import DEFAULT_EVENTS, MAIL_EXAMPLE, DeliveryState, Event, Format
from benchyard.core.projects import ProjectField
from benchyard.core.text import PRINTABLE, Label

Url = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2083), PRINTABLE]
Events = Annotated[list[Event], Field(max_length=20)]


class DestinationRequest(Body):
    url: Url = Field(
        description="A webhook's address, or an Apprise URL for mail or chat, such as "
        f"`{MAIL_EXAMPLE}`. It is never shown again.",
        examples=["https://example.org/hook"],
    )
    name: Label | None = Field(None, description="The default is the host or the recipient.")
    format: Format | None = Field(
        None, description="The default is `json` for an http(s) address, and else `apprise`."
    )
    events: Events = Field(DEFAULT_EVENTS)
    project: ProjectField = None


class DestinationChange(Body):
    name: Label | None = None
    events: Events | None = Field(
        None, description="The events to send. An empty list sends nothing."
    )


class DestinationView(BaseModel):
    id: int
    name: str
    service: str = Field(description="Such as `Mail`, `Slack` or `Webhook`.")
    origin: str = Field(description="The part of the URL that is not secret.")
    format: Format
    events: list[Event]
    created_at: datetime


class NewDestination(DestinationView):
    secret: str | None = Field(
        description="The key that signs a webhook's deliveries. It is shown only once."
    )


class DeliveryView(BaseModel):
    id: int
    uid: str = Field(description="The `webhook-id` header, the same on every attempt.")
    webhook_id: int = Field(description="The destination's id.")
    event: Event | None = Field(description="Null for a test message.")
    alert_id: int | None
    run_id: int | None = Field(description="The run whose jobs failed.")
    node_ids: list[str] | None = Field(description="The nodes that went offline.")
    created_at: datetime
    state: DeliveryState
    attempts: int
    due_at: datetime | None
    error: str | None
