"""Made-up reports of a repository's jobs, for a `SimulatedNode`."""

from benchyard.core.moments import now

URL = "https://example.org/acme/sort.git"


def sha(number):
    return f"{number:02x}" * 20


def revision(number, parent=None):
    """Commit N is the child of commit N - 1, and a minute younger."""
    return {
        "commit": sha(number),
        "parents": [sha(number - 1 if parent is None else parent)],
        "committed_at": f"2024-01-01T{number // 60:02}:{number % 60:02}:00Z",
        "label": sha(number)[:7],
    }


def result(name, seconds, **rest):
    fields = {"source": "repository", "workload": "repository", "seconds": {"median": seconds}}
    return fields | {"name": name, "value": seconds} | rest


def measured(number, **seconds):
    return {"revision": revision(number), "results": [result(*each) for each in seconds.items()]}


def report_repo(node, claimed, status=204, at=None, **outcome):
    found = {"branch": "main", "default_branch": "main"} | outcome
    body = {"attempt_token": claimed["attempt_token"], "repo": found}
    body["outcome"] = {"measured_at": (at or now()).isoformat()}
    reply = node.http.post(f"/worker/jobs/{claimed['job_id']}/report", json=body)
    assert reply.status_code == status, reply.text
