"""The site's pages, grouped by task. A reader sees only those that their role can use."""

from collections.abc import Collection
from typing import Literal, NamedTuple

Right = Literal["submit", "manage", "own tokens"]


class Link(NamedTuple):
    path: str
    label: str
    also: tuple[str, ...] = ()  # Other pages that belong to it, such as /jobs to /runs.
    needs: Right | None = None

    def covers(self, path: str) -> bool:
        start = "/" + path.split("/")[1]
        return start == self.path or start in self.also


class Group(NamedTuple):
    label: str
    links: list[Link]

    @property
    def path(self) -> str:
        return self.links[0].path


class Navigation(NamedTuple):
    groups: list[Group]
    account: list[Link]  # These stand beside the reader's name.
    group: Group | None  # The group and the link of the page that is shown.
    link: Link | None


_GROUPS = [
    Group("Overview", [Link("/", "Overview"), Link("/dashboards", "Dashboards")]),
    Group(
        "Run",
        [
            Link("/runs", "Runs", ("/jobs",)),
            Link("/submit", "New run", needs="submit"),
            Link("/schedules", "Schedules"),
            Link("/suites", "Suites"),
            Link("/imports", "Import", ("/exports",)),
        ],
    ),
    Group(
        "Track",
        [
            Link("/series", "History", ("/history",)),
            Link("/alerts", "Alerts"),
            Link("/notifications", "Notifications", ("/webhooks",), needs="manage"),
        ],
    ),
    Group(
        "Compare",
        [
            Link("/compare", "Hardware and runs"),
            Link("/scaling", "Scaling"),
            Link("/roofline", "Roofline"),
            Link("/precisions", "Precisions"),
        ],
    ),
    Group(
        "Decide",
        [
            Link("/pairs", "Pairs (A/B)"),
            Link("/checks", "Check a run"),
            Link("/repos", "Repositories"),
            Link("/acceptance", "Accept nodes"),
        ],
    ),
    Group("Nodes", [Link("/nodes", "Nodes", ("/hardware",)), Link("/rankings", "Slow nodes")]),
]
_ACCOUNT = [
    Link("/settings", "Settings", ("/members", "/tokens", "/people", "/projects"), needs="manage"),
    Link("/tokens", "Tokens", needs="own tokens"),
]


def navigation(path: str, rights: Collection[Right]) -> Navigation:
    def allowed(links: list[Link]) -> list[Link]:
        return [link for link in links if not link.needs or link.needs in rights]

    groups = [Group(group.label, allowed(group.links)) for group in _GROUPS]
    current = ((group, link) for group in groups for link in group.links if link.covers(path))
    return Navigation(groups, allowed(_ACCOUNT), *next(current, (None, None)))
