"""The Apprise services and URL options that a destination may use.

This is an allow-list, because others act on the server's own machine (desktop, syslog, D-Bus) or
read its files (templates, keys, attachments). Read a plugin's source before you add to it.
"""

from dataclasses import dataclass

_COMMON_OPTIONS = "format pass password port to user verify"


@dataclass(frozen=True)
class Service:
    title: str
    plugin: str  # The module and class in `apprise.plugins`.
    schemes: str
    own_options: str = ""
    shows_host: bool = False  # Some services' URLs have a secret in place of the host.
    has_markup: bool = True  # It makes mentions and links of a message's text.

    @property
    def options(self) -> set[str]:
        return {*_COMMON_OPTIONS.split(), *self.own_options.split()}


SERVICES = (
    Service(
        "Mail",
        "email.NotifyEmail",
        "mailto mailtos",
        "bcc cc from mode name reply smtp",
        shows_host=True,
        has_markup=False,
    ),
    Service("Slack", "slack.NotifySlack", "slack", "blocks footer image mode timestamp token"),
    Service("Discord", "discord.NotifyDiscord", "discord", "avatar botname flags ping thread"),
    Service(
        "Microsoft Teams",
        "workflows.NotifyWorkflows",
        "workflow workflows",
        "api-version id image pa route sig sp sv ver wrap",
    ),
    Service("Google Chat", "google_chat.NotifyGoogleChat", "gchat", "key thread token workspace"),
    Service(
        "Mattermost",
        "mattermost.NotifyMattermost",
        "mmost mmosts",
        "botname channel channels image mode team",
        shows_host=True,
    ),
    Service(
        "Rocket.Chat",
        "rocketchat.NotifyRocketChat",
        "rocket rockets",
        "avatar mode webhook",
        shows_host=True,
    ),
    Service("Matrix", "matrix.NotifyMatrix", "matrix matrixs", "discovery mode msgtype token"),
    Service("Telegram", "telegram.NotifyTelegram", "tgram", "preview silent thread topic"),
    Service("Zulip", "zulip.NotifyZulip", "zulip", "token"),
    Service("ntfy", "ntfy.NotifyNtfy", "ntfy ntfys", "auth mode priority token", has_markup=False),
    Service(
        "Gotify",
        "gotify.NotifyGotify",
        "gotify gotifys",
        "priority",
        shows_host=True,
        has_markup=False,
    ),
    Service("JSON", "custom_json.NotifyJSON", "json jsons", shows_host=True, has_markup=False),
    Service(
        "Apprise API", "apprise_api.NotifyAppriseAPI", "apprise apprises", "tags", shows_host=True
    ),
)
BY_SCHEME = {scheme: service for service in SERVICES for scheme in service.schemes.split()}
WEB_SCHEMES = ("http", "https")


def scheme_of(url: str) -> str:
    return url.partition("://")[0].lower()
