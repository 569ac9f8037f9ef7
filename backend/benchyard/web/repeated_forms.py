"""Makes every form safe to repeat, with no help from its template or its route.

Each form of a page gets a random id. If one browser posts the same id and the same entries again,
as after a double click or a reload, it gets the first reply again and nothing is done twice.
The reply is stored in the transaction of the route. Of two copies that run at once, the slower
one cannot store its reply, and is rolled back. static/forms.js keeps the id after the Back button.
"""

import json
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Self

import sqlalchemy as sa
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.multipart import parse_options_header
from sqlalchemy.orm.exc import StaleDataError
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.db.form_posts import PostIdentity, earlier_reply, store_reply
from benchyard.web.admission.policies import MAX_BODY_BYTES
from benchyard.web.auth import refuse_cross_site
from benchyard.web.context import API_PREFIX
from benchyard.web.transactions import session_of

# Templates escape < and " in users' text, so this matches only the templates' own markup.
_POST_FORM = re.compile(rb'<form\s[^>]*method="post"[^>]*>')
_ENCODED_ID = re.compile(rb"(?:^|&)form_id=[\w-]{22,64}(?![^&])")
_MULTIPART_ID = re.compile(rb'name="form_id"\r\n\r\n[\w-]{22,64}\r\n')
# The slower copy of a post can raise these, when it creates or changes the same rows.
_LOST_RACE = (sa.exc.IntegrityError, StaleDataError)


class _Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes

    def pack(self) -> bytes:
        head = [self.status, Headers(raw=self.headers).items()]
        return json.dumps(head).encode() + b"\n" + self.body

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        head, _, body = packed.partition(b"\n")
        status, pairs = json.loads(head)
        return cls(status, [(name.encode(), text.encode("latin-1")) for name, text in pairs], body)

    async def send(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        await send({"type": "http.response.body", "body": self.body})


def _whole_replies(send: Send, change: Callable[[_Reply], Awaitable[_Reply]]) -> Send:
    """Passes a page or a redirect through `change`. Other replies go as they are."""
    start: Message | None = None
    pieces: list[bytes] = []

    async def collect(message: Message) -> None:
        nonlocal start
        if message["type"] == "http.response.start" and _is_page(Headers(scope=message)):
            start = message
        elif start is None:
            await send(message)
        else:
            pieces.append(message.get("body", b""))
            if not message.get("more_body"):
                reply = await change(_Reply(start["status"], start["headers"], b"".join(pieces)))
                await reply.send(send)

    return collect


def _is_page(headers: Headers) -> bool:
    is_html = headers.get("content-type", "").startswith("text/html")
    return "location" in headers or (is_html and "content-disposition" not in headers)


def _is_for_pages(scope: Scope) -> bool:
    return scope["type"] == "http" and not scope["path"].startswith((API_PREFIX, "/static/"))


class AddFormIds:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def add_ids(reply: _Reply) -> _Reply:
            mark = " data-refused" * (scope["method"] == "POST" and reply.status >= 400)
            field = f'<input type="hidden" name="form_id" value="{secrets.token_hex(16)}"{mark}>'
            body = _POST_FORM.sub(lambda tag: tag[0] + field.encode(), reply.body)
            if body != reply.body:
                MutableHeaders(raw=reply.headers)["content-length"] = str(len(body))
            return reply._replace(body=body)

        await self._app(
            scope, receive, _whole_replies(send, add_ids) if _is_for_pages(scope) else send
        )


class AnswerRepeatedForms:
    """It must run inside `CommitOnSuccess`, and after admission has checked the caller."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (_is_for_pages(scope) and scope["method"] == "POST" and "route" in scope):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        # Only an import takes a larger body, and importing a file again adds nothing.
        if request.state.body_bytes > MAX_BODY_BYTES:
            return await self._app(scope, receive, send)
        body = await request.body()
        if post := _identify(request, body):
            refuse_cross_site(request)  # Or another site could replay its own sign-in here.
            receive = _replay(_without_id(request, body), receive)
            return await self._answer(post, scope, receive, send)
        return await self._app(scope, _replay(body, receive), send)

    async def _answer(self, post: PostIdentity, scope: Scope, receive: Receive, send: Send) -> None:
        def look_up() -> _Reply | None:
            with scope["app"].state.sessions() as session:
                packed = earlier_reply(session, post)
            return _Reply.unpack(packed) if packed else None

        def settle(reply: _Reply) -> _Reply:
            session = session_of(scope)
            if reply.status < 400:
                session.flush()
                if store_reply(session, post, reply.pack()):
                    return reply
            session.rollback()
            # A refusal, such as "this name is taken", may be due to the quicker copy.
            return (reply.status < 500 and look_up()) or reply

        if earlier := await run_in_threadpool(look_up):
            return await earlier.send(send)
        try:
            settled = _whole_replies(send, lambda reply: run_in_threadpool(settle, reply))
            await self._app(scope, receive, settled)
        except _LOST_RACE:
            if not (earlier := await run_in_threadpool(look_up)):
                raise
            await earlier.send(send)


def _boundary(request: Request) -> bytes:
    """What separates the fields of a form with files. A browser picks a new one for each post."""
    return parse_options_header(request.headers.get("content-type"))[1].get(b"boundary", b"")


def _identify(request: Request, body: bytes) -> PostIdentity | None:
    """None for a post without an id, such as a script's."""
    boundary = _boundary(request)
    if not (_MULTIPART_ID if boundary else _ENCODED_ID).search(body):
        return None
    # There is no caller where a route needs none. The cookie would not do: signing in changes it.
    caller = getattr(request.state, "caller", None)
    head = json.dumps([caller and caller.id, request.url.path, request.url.query])
    return PostIdentity(head.encode() + (body.replace(boundary, b"") if boundary else body))


def _without_id(request: Request, body: bytes) -> bytes:
    """A route may refuse a field that it does not know."""
    return body if _boundary(request) else _ENCODED_ID.sub(b"", body)


def _replay(body: bytes, network: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await network()

    return receive
