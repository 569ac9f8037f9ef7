"""Builds the CLI and curl commands that submit the same run as the form."""

import json
import shlex

from benchyard.jobs.requests import RunRequest
from benchyard.web.context import API_PREFIX


def _as_argument(value: object) -> str:
    if not isinstance(value, list):
        return str(value).lower() if isinstance(value, bool) else str(value)
    words = list(map(_as_argument, value))
    # Without the space, 1,024 would be refused as one number.
    looks_grouped = any(len(word) == 3 and word.isdigit() for word in words[1:])
    return (", " if looks_grouped else ",").join(words)


def cli_line(request: RunRequest, project: str | None) -> str:
    words = ["benchyard", "submit", *([request.workload] if request.workload else [])]
    for name, value in request.params.items():
        words += ["-p", f"{name}={_as_argument(value)}"]
    given = request.model_dump(exclude_defaults=True, exclude={"workload", "params", "tags"})
    for name, value in given.items():
        words += ["--" + name.removesuffix("_seconds").replace("_", "-"), _as_argument(value)]
    for key, value in request.tags.items():
        words += ["--tag", f"{key}={value}"]
    return shlex.join([*words, *(["--project", project] if project else []), "--wait"])


def curl_line(request: RunRequest, server_url: str, project: str | None) -> str:
    fields = request.model_dump(mode="json", exclude_defaults=True)
    body = json.dumps(fields | ({"project": project} if project else {}))
    return (
        f"curl {shlex.quote(f'{server_url}{API_PREFIX}/runs')}"
        ' -H "Authorization: Bearer $BENCHYARD_TOKEN"'
        f" -H 'Content-Type: application/json' -d {shlex.quote(body)}"
    )
