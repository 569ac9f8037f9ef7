"""The vocabulary of notifications, which the server and the command line share."""

from typing import Literal

Event = Literal["regression", "node_slow", "failed_job", "node_offline"]
# The first two are signed webhooks. The library Apprise sends mail and chat messages.
Format = Literal["json", "slack", "apprise"]
DeliveryState = Literal["pending", "delivered", "failed"]

EVENT_TITLES: dict[Event, str] = {
    "regression": "Regressions",
    "node_slow": "Slow nodes",
    "failed_job": "Failed jobs",
    "node_offline": "Offline nodes",
}
DEFAULT_EVENTS: list[Event] = ["regression", "node_slow"]
MAIL_EXAMPLE = "mailtos://USER:PASSWORD@example.org?smtp=smtp.example.org&to=team@example.org"
