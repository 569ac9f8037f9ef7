"""Posts short histories, and reads them back."""

import random
from datetime import timedelta

from benchyard.core.moments import now

_random = random.Random(0)


def post(api, value, name="sort", commit=None, branch=None, hardware="CI", git=None, **result):
    """One run with one result. A time gets a little noise. Returns the reply."""
    sample = value if "unit" in result else value * _random.gauss(1, 0.002)
    tags = {key: each for key, each in (("commit", commit), ("branch", branch)) if each}
    body = {"hardware": hardware, "tags": tags | result.pop("tags", {})}
    body |= {"git": git} if git else {}
    reply = api.post(
        "/results", json=body | {"results": [{"name": name, "samples": [sample], **result}]}
    )
    assert reply.status_code == 201, reply.text
    return reply.json()


def post_daily(api, name, values, unit="s", **fields):
    """One a day, up to today."""
    results = [
        {
            "name": name,
            "measured_at": (now() - timedelta(days=age + 0.5)).isoformat(),
            "samples": [value],
            "unit": unit,
            **fields,
        }
        for age, value in enumerate(reversed(values))
    ]
    reply = api.post("/results", json={"hardware": "Old", "results": results})
    assert reply.status_code == 201, reply.text


def items(api, path, **query):
    reply = api.get(path, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()["items"]


def ids(api, path="/series", **query):
    return [each["id"] for each in items(api, path, **query)]
