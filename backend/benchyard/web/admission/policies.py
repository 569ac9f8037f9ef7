"""What admission must know of a route before it reads the request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts
from starlette.routing import BaseRoute

from benchyard.web.admission.lanes import LaneName
from benchyard.web.auth import SUBMITTERS, Requirement, role
from benchyard.web.context import API_PREFIX
from benchyard.web.forms import posted_entries

# A route may state its own `max_body_size`.
MAX_BODY_BYTES = 1_000_000
MAX_SMALL_BODY_BYTES = 16_000  # Where a route needs no token, or takes no body.

# The first pattern that matches a route's method and path, without the API's prefix, applies.
_LANES: dict[str, LaneName | None] = {
    r"GET /healthz": None,
    r"GET /readyz": "readiness",
    r"POST /worker/jobs/[^/]+/renew": "renewals",
    r"\w+ /worker.*": "nodes",
    r"POST /results": "posts",
    r"(POST|DELETE) /imports.*": "imports",
    r"GET /imports/[^/]+/files/.*": "large",
    r"GET /signin/oidc.*": "sign-ins",
    r"GET .*|POST /acceptance.*": "reads",
    r".*": "writes",
}
# These routes check the token in the transaction that stores the request, and not as a dependency.
_OWN_CHECKS = {"POST /results": role(*SUBMITTERS)}


@dataclass(frozen=True)
class Policy:
    route: BaseRoute
    path: re.Pattern[str]
    lane: LaneName | None  # None where the route must answer whatever else the server does.
    requirements: tuple[Requirement, ...]
    max_body_bytes: int
    parses_json: bool


class Policies:
    def __init__(self, app: FastAPI) -> None:
        self._by_method: dict[str, list[Policy]] = {}
        for route in iter_route_contexts(app.routes):
            if isinstance(route.original_route, APIRoute):
                for method in route.methods or ():
                    self._by_method.setdefault(method, []).append(_policy(method, route))

    def find(self, method: str, path: str) -> Policy | None:
        """None for a static file or an unknown address."""
        candidates = self._by_method.get("GET" if method == "HEAD" else method, ())
        return next((policy for policy in candidates if policy.path.match(path)), None)


def _policy(method: str, route: RouteContext) -> Policy:
    call = f"{method} {str(route.path).removeprefix(API_PREFIX)}"
    dependencies = [*_dependencies(route.dependant), _OWN_CHECKS.get(call)]
    requirements = tuple(each for each in dependencies if isinstance(each, Requirement))
    takes_body = route.body_field is not None or posted_entries in dependencies
    default_limit = MAX_BODY_BYTES if takes_body and requirements else MAX_SMALL_BODY_BYTES
    lane = next(lane for pattern, lane in _LANES.items() if re.fullmatch(pattern, call))
    is_api = str(route.path).startswith(API_PREFIX)
    return Policy(
        route=route.original_route,
        path=route.path_regex,
        lane="downloads" if is_api and call == "GET /exports" else lane,
        requirements=requirements,
        max_body_bytes=route.max_body_size or default_limit,
        parses_json=is_api and lane != "imports",
    )


def _dependencies(dependant: Any) -> Iterator[object]:
    for each in dependant.dependencies:
        yield each.call
        yield from _dependencies(each)
