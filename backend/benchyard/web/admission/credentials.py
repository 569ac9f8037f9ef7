"""Checks a request's token and role before its body is read. The route then checks them again."""

import time

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from benchyard.accounts.tokens import hash_secret
from benchyard.db.tables.accounts import Token
from benchyard.web import auth
from benchyard.web.admission.lanes import lane
from benchyard.web.admission.policies import Policy

_CACHE_SECONDS = 60


class Credentials:
    def __init__(self) -> None:
        self._recent: dict[str, tuple[float, Token]] = {}

    async def check(self, request: Request, policy: Policy, may_use_cache: bool = False) -> None:
        """`may_use_cache` saves small requests, such as renewals, a query of the database."""
        if not policy.requirements:
            return
        bearer = await auth.read_bearer(request)
        key = hash_secret(bearer.credentials) if bearer else ""
        until, token = self._recent.get(key, (0.0, None))
        if not (may_use_cache and until > time.monotonic()):
            self._recent.pop(key, None)
            token = await _look_up(request, bearer) if bearer or request.cookies else None
            # A person's roles may change at any moment, so their tokens are never kept.
            if bearer and token and not token.user:
                self._recent[key] = time.monotonic() + _CACHE_SECONDS, token
        request.state.caller = token
        for requirement in policy.requirements:
            requirement.check(token)


async def _look_up(request: Request, bearer: auth.Bearer) -> Token | None:
    def identify() -> Token | None:
        with request.app.state.sessions() as session:
            return auth.identify(request, session, bearer)

    async with lane("tokens").slot():
        return await run_in_threadpool(identify)
