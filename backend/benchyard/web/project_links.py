"""Keeps the project in a page's links, forms and redirects, so that no template has to.

The project is part of the address and not of the cookie, so that an address can be shared, and two
tabs can be in two projects. Scripts use frontend/static/addresses.js.
"""

import re
from html import escape
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.tables.projects import Project
from benchyard.web.request_project import named_project

# Templates escape <, > and " in users' text, so these match only the templates' own markup.
_TAG = re.compile(r"<(a|form|button)\s[^>]*>|<form>")
# It matches every attribute, so that text inside another one's value is never taken for a name.
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')

_LOCAL = re.compile(r"/(?!/)|\?")
_NAMES_PROJECT = re.compile(r"[?&;]project=[^&#]")
# These addresses are the same in all projects, or have an id that decides the project.
_NEEDS_NO_PROJECT = re.compile(
    r"/(signin|signout|invitation\b|openapi.json|static/)"
    r"|(/api/v1)?/(runs|jobs|pairs|series|imports|alerts|schedules)/\d+(?!\w)"
)


def address_in_project(address: str, project: str, separator: str = "&") -> str:
    is_complete = _NEEDS_NO_PROJECT.match(address) or _NAMES_PROJECT.search(address)
    if is_complete or not _LOCAL.match(address):
        return address
    start, hash_sign, fragment = address.partition("#")
    path, _, query = start.partition("?")
    query = separator.join(filter(None, [query, urlencode({"project": project})]))
    return f"{path}?{query}{hash_sign}{fragment}"


def start_page(project: Project | None) -> str:
    if project is None or project.id == DEFAULT_PROJECT_ID:
        return "/"
    return address_in_project("/", project.name)


def links_in_project(html: str, project: str) -> str:
    def rewrite_address(found: re.Match[str]) -> str:
        if found[1] not in ("href", "action", "formaction"):
            return found[0]
        # A number sign in an escaped quote, as in &#39;, does not start a fragment.
        address = found[2].replace("&#39;", "%27").replace("&#34;", "%22")
        return f'{found[1]}="{address_in_project(address, project, "&amp;")}"'

    def rewrite_tag(found: re.Match[str]) -> str:
        tag = found[0]
        if tag.startswith("<form") and 'method="post"' not in tag:
            # A browser replaces the query of a GET form's address with the form's fields.
            return f'{tag}<input type="hidden" name="project" value="{escape(project)}">'
        return _ATTRIBUTE.sub(rewrite_address, tag)

    return _TAG.sub(rewrite_tag, html)


class RedirectsInProject:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_project(message: Message) -> None:
            is_redirect = message.get("status") == HTTPStatus.SEE_OTHER
            if is_redirect and (project := named_project(Request(scope))):
                headers = MutableHeaders(scope=message)
                headers["location"] = address_in_project(headers["location"], project)
            await send(message)

        await self._app(scope, receive, send_in_project)
