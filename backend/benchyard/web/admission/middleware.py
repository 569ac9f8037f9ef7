"""Takes each request through four steps: check the token, buffer the body, run, send the reply.

The route runs in a lane; see lanes.py. Only that step uses a thread, a database connection or much
memory, and it never waits for the client.
"""

import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing
from http import HTTPStatus

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.core.errors import TooLarge
from benchyard.db.periodic_tasks import PING_DATABASE
from benchyard.web import problems
from benchyard.web.admission import memory, row_meter, uploading
from benchyard.web.admission.credentials import Credentials
from benchyard.web.admission.lanes import LaneName, lane
from benchyard.web.admission.policies import MAX_SMALL_BODY_BYTES, Policies, Policy
from benchyard.web.admission.replying import Download, HeldReply, in_pieces
from benchyard.web.admission.spool import Spool, SpoolSpace

log = logging.getLogger(__name__)

_FROZEN_AFTER_SECONDS = 3
_SMALL_IMPORT_BYTES = 500_000
# These apply to the estimate of what parsing a body takes.
_SMALL_POST_MEMORY, _LARGE_POST_MEMORY, _MAX_JSON_MEMORY = 3_000_000, 60_000_000, 180_000_000
_BATCH_MEMORY = 45_000_000
# Routes in these lanes are not metered: they keep few rows at a time, or have their own limit.
_SELF_BOUNDED: set[LaneName] = {"imports", "posts", "large"}


class AdmissionControl:
    def __init__(self, app: ASGIApp, application: FastAPI) -> None:
        self._app = app
        self._policies = Policies(application)
        self._credentials = Credentials()
        self._space = SpoolSpace(application.state.settings.data)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        policy = self._policies.find(scope["method"], scope["path"])
        if not (policy and policy.lane):
            return await self._app(scope, receive, in_pieces(send))
        scope["route"] = policy.route
        scope.setdefault("state", {})
        request, has_replied = Request(scope, receive), False

        async def reply(message: Message) -> None:
            nonlocal has_replied
            has_replied = True
            await send(message)

        try:
            with ExitStack() as spools:
                await self._serve(request, policy, policy.lane, reply, spools)
        except ClientDisconnect:
            await Response(status_code=HTTPStatus.BAD_REQUEST)(scope, receive, send)
        except Exception as raised:
            # Starlette wraps an error that comes after a route has begun its reply.
            cause = raised.__cause__ if type(raised) is RuntimeError else None
            error = cause if isinstance(cause, Exception) else raised
            if (response := problems.response_for(request, error)) is None:
                raise
            if has_replied:  # The connection is closed, so the client knows that it lacks a part.
                log.warning("a reply was cut off: %s", getattr(error, "orig", error))
            else:
                await response(scope, receive, send)

    async def _serve(
        self, request: Request, policy: Policy, name: LaneName, send: Send, spools: ExitStack
    ) -> None:
        def new_spool() -> Spool:
            caller = getattr(request.state, "caller", None)
            return spools.enter_context(closing(Spool(self._space, caller and caller.id)))

        _require_database(request)
        length = uploading.declared_length(request)
        is_small = length is not None and length <= MAX_SMALL_BODY_BYTES
        is_read = request.method in ("GET", "HEAD")
        if not is_read:
            await self._credentials.check(request, policy, may_use_cache=is_small)
        body = new_spool()
        json_memory = 0 if is_read else await uploading.spool_body(request, policy, body)
        request.state.body_bytes = body.size
        if name == "downloads":
            await self._download(request, send)
            return

        reply, names = HeldReply(send, new_spool), _lanes_for(name, body.size, json_memory)
        is_large = False
        try:
            await self._run(request, body, reply, names, metered=name not in _SELF_BOUNDED)
        except memory.StartAgainAsLarge as interruption:
            traceback.clear_frames(interruption.__traceback__)  # They hold the rows read so far.
            is_large = True
        if is_large and reply.status is None:
            await self._run(request, body, reply, _large_lanes(name), metered=True)
        if reply.status is None:  # A streamed reply does not start if its client has gone.
            raise ClientDisconnect
        body.close()
        if is_small and not is_read and 400 <= reply.status < 500:
            await self._credentials.check(request, policy)  # It may have been revoked lately.
        await reply.deliver()

    async def _run(
        self, request: Request, body: Spool, reply: HeldReply, names: list[LaneName], metered: bool
    ) -> None:
        async with _slots(request, names):
            allowance = memory.Allowance(is_large="large" in names or "imports" in names)
            receive = uploading.replay(body, request.receive)
            try:
                with row_meter.metering(allowance if metered else None):
                    await self._app(dict(request.scope), receive, reply.take)
            finally:
                allowance.release()

    async def _download(self, request: Request, send: Send) -> None:
        async with _slots(request, ["downloads"]):
            download = Download(send)
            try:
                await download.start_work()
                await self._app(request.scope, request.receive, download.take)
            finally:
                download.stop_work()


def _require_database(request: Request) -> None:
    """Answers 503 from the event loop, since every thread may be waiting for a frozen database."""
    if request.app.state.tasks.seconds_without_answer(PING_DATABASE) > _FROZEN_AFTER_SECONDS:
        raise sa.exc.TimeoutError("it does not answer")


def _lanes_for(name: LaneName, body_bytes: int, json_memory: int) -> list[LaneName]:
    if name == "imports" and 0 < body_bytes <= _SMALL_IMPORT_BYTES:
        return ["small imports"]
    if name == "posts" and json_memory > _LARGE_POST_MEMORY:
        return ["imports"]
    if name == "posts" and memory.LARGE_BYTES < json_memory <= _BATCH_MEMORY:
        return ["batches"]
    if json_memory > _MAX_JSON_MEMORY:
        raise TooLarge("The request is too large: its JSON has too many values.")
    if name == "large" or json_memory > memory.LARGE_BYTES:
        return _large_lanes(name)
    if name == "posts" and json_memory > _SMALL_POST_MEMORY:
        name = "writes"
    if name in ("reads", "writes") and lane("nodes").has_queue:
        return [name, "beside nodes"]
    return [name]


def _large_lanes(name: LaneName) -> list[LaneName]:
    """Users' requests pass an extra lane, so that a node's report waits for at most one of them."""
    return ["large"] if name == "nodes" else ["large for users", "large"]


@asynccontextmanager
async def _slots(request: Request, names: list[LaneName]) -> AsyncIterator[None]:
    async with AsyncExitStack() as held:
        for name in names:
            if lane(name).try_acquire():
                held.callback(lane(name).release)
                continue
            await held.enter_async_context(lane(name).slot())
            if request.method == "GET" and await request.is_disconnected():
                raise ClientDisconnect
        yield
