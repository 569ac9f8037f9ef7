"""The API reference: the OpenAPI schema as two pages, with no script and no other host."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from benchyard.web.auth import MAY_READ
from benchyard.web.templates import render

router = APIRouter(dependencies=[MAY_READ])
Schema = dict[str, Any]
# The page begins with the routes that have these tags. The others follow.
_FIRST_TAGS = ("operations", "runs", "suites", "schedules", "results", "imports", "comparisons")


def _type_words(schema: Schema) -> list[str | tuple[str]]:
    """Describes a type in words. A schema's name is wrapped in a tuple, and becomes a link."""
    match schema:
        case {"$ref": path}:
            return [(path.rpartition("/")[2],)]
        case {"anyOf": options} if not all("properties" in option for option in options):
            return [word for option in options for word in (" or ", *_type_words(option))][1:]
        case {"enum": words}:
            return [" | ".join(map(str, words))]
        case {"type": "array", "items": item}:
            return ["list of ", *_type_words(item)]
        case {"additionalProperties": dict(value)} if value:
            return ["map of ", *_type_words(value)]
    return [str(schema.get("format") or schema.get("type", "object"))]


def _content(part: Schema) -> list[str | tuple[str]]:
    return [
        word
        for kind, body in part.get("content", {}).items()
        for word in (_type_words(body["schema"]) if kind == "application/json" else [f"{kind} "])
    ]


@router.get("/reference")
def reference_page(request: Request) -> Response:
    schema = request.app.openapi()
    groups: dict[str, list[Schema]] = defaultdict(list, {tag: [] for tag in _FIRST_TAGS})
    for path, methods in schema["paths"].items():
        for method, call in methods.items():
            status = min(call["responses"])
            groups[call.get("tags", ["other"])[0]].append(
                call
                | {"method": method.upper(), "path": path, "status": status}
                | {"takes": _content(call.get("requestBody", {}))}
                | {"gives": _content(call["responses"][status])}
            )
    return render(request, "reference/calls.html", groups=groups, type_words=_type_words)


@router.get("/reference/types")
def types_page(request: Request) -> Response:
    schemas = request.app.openapi()["components"]["schemas"]
    return render(request, "reference/types.html", schemas=schemas, type_words=_type_words)
