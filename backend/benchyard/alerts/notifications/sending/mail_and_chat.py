"""Checks Apprise URLs and sends to them. Only the child process imports this module."""

import json
import logging
import re
import smtplib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

import apprise

from benchyard.alerts.notifications.sending.attempt import (
    Attempt,
    Outcome,
    describe_connection_error,
)
from benchyard.alerts.notifications.sending.services import BY_SCHEME, SERVICES, Service, scheme_of
from benchyard.alerts.notifications.sending.text import Text
from benchyard.core.errors import UserError

_MAX_RECIPIENTS = 20
_SMTP_ERRORS: dict[type[BaseException], str] = {
    smtplib.SMTPAuthenticationError: "The mail server refused the user name or the password.",
    smtplib.SMTPSenderRefused: "The mail server refused the sender. It may need a login or TLS.",
    smtplib.SMTPRecipientsRefused: "The mail server refused a recipient.",
    smtplib.SMTPDataError: "The mail server refused the message.",
    smtplib.SMTPNotSupportedError: "The mail server does not offer STARTTLS, or takes no login.",
}


class _Log(logging.Handler):
    """Apprise catches errors and only logs them, in words that may quote secrets."""

    def __init__(self) -> None:
        super().__init__()
        self.cause: str | None = None
        self.has_warned = self.has_sent_some = False

    def emit(self, record: logging.LogRecord) -> None:
        text, is_warning = record.getMessage(), record.levelno == logging.WARNING
        self.has_warned |= is_warning
        self.has_sent_some |= record.levelno == logging.INFO and text.startswith("Sent ")
        if text.startswith("SMTP recipient"):  # The mail's other recipients were accepted.
            self.has_sent_some, self.cause = True, _SMTP_ERRORS[smtplib.SMTPRecipientsRefused]
        elif is_warning and (status := re.search(r"\berror=(\d{3})\b", text)):
            self.cause = f"The receiver answered HTTP {status[1]}."
        elif error := sys.exception():  # It logs from within its `except` blocks.
            self.cause = (
                _SMTP_ERRORS.get(type(error)) or describe_connection_error(error) or self.cause
            )


@contextmanager
def _captured_log() -> Iterator[_Log]:
    log, logger = _Log(), logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    logger.addHandler(log)
    try:
        yield log
    finally:
        logger.removeHandler(log)


def _plugin_class(service: Service) -> Any:
    """`Apprise.add(url)` would import every plugin, which takes twice the time and 18 MB more."""
    return resolve_name(f"apprise.plugins.{service.plugin}")


def _parse(url: str) -> tuple[Service, dict[str, Any]]:
    if service := BY_SCHEME.get(scheme_of(url)):
        with suppress(ValueError, TypeError, AttributeError):
            if settings := _plugin_class(service).parse_url(url):
                return service, settings
        raise _malformed(service)
    for service in SERVICES:
        if settings := _plugin_class(service).parse_native_url(url):
            return service, settings
    raise UserError("is not the webhook address of a known chat service; use its Apprise URL")


def _malformed(service: Service) -> UserError:
    return UserError(
        f"is not a complete Apprise URL for {service.title}. Check its sender, recipients and "
        "tokens, and write special characters in a password as in any URL, such as %2F for /"
    )


def _load(url: str) -> tuple[Service, dict[str, Any], Any]:
    with _captured_log() as log:
        service, settings = _parse(url)
        has_prefixed_options = any(settings.get(f"qsd{prefix}") for prefix in "+-:")
        if has_prefixed_options or settings["qsd"].keys() - service.options:
            allowed = ", ".join(sorted(service.options))
            raise UserError(f"has an option that is not allowed; {service.title} takes {allowed}")
        asset = apprise.AppriseAsset(app_id="Benchyard", app_desc="Benchyard", image_url_mask="")
        try:
            plugin = _plugin_class(service)(**settings | {"asset": asset, "redirect": False})
        except Exception:  # Each plugin raises its own errors, and they quote the URL.
            raise _malformed(service) from None
        if log.has_warned:  # It dropped a recipient that it could not read.
            raise _malformed(service)
    if not 0 <= (plugin.port or 0) <= 65535:
        raise UserError("has a port that is not between 1 and 65535")
    copies = [*getattr(plugin, "cc", ()), *getattr(plugin, "bcc", ())]
    if len(plugin) + len(copies) > _MAX_RECIPIENTS:
        raise UserError(f"has more than {_MAX_RECIPIENTS} recipients; use a mailing list")
    return service, settings, plugin


def inspect(url: str) -> dict[str, str]:
    """What may be shown of a URL. It raises UserError for a bad one, and connects to nothing."""
    service, settings, plugin = _load(url)
    host, name = getattr(plugin, "smtp_host", plugin.host) or "", service.title
    if service.title == "Mail" and settings["targets"]:
        first, others = plugin.targets[0][1], len(plugin.targets) - 1
        name = f"Mail to {first}" + (f" and {others} more" if others else "")
    origin = f"{settings['schema']}://"
    if service.shows_host:
        origin += f"{host}:{plugin.port}" if plugin.port else host
    return {"service": service.title, "name": name, "origin": origin, "host": host}


def send(attempt: Attempt) -> Outcome:
    service, _, plugin = _load(attempt.url)
    title, body = Text(**json.loads(attempt.body)).for_apprise(service.has_markup)
    body_format = apprise.NotifyFormat.TEXT
    if plugin.notify_format == apprise.NotifyFormat.MARKDOWN:
        # The text has no markup left, and Apprise's conversion would put backslashes in our links.
        body, body_format = re.sub(r"\n+", "\n\n", body), apprise.NotifyFormat.MARKDOWN
    with _captured_log() as log:
        if apprise.Apprise(plugin).notify(body, title, body_format=body_format):
            return Outcome()
    cause = log.cause or f"{service.title} did not take the message. Check the URL and its port."
    if log.has_sent_some:
        return Outcome(f"{cause} Others got the message, so it is not sent again.", False)
    return Outcome(cause)
