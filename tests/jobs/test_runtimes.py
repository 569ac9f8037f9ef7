"""Jobs choose runtimes by name, and each runtime has its own series."""

import csv
import json

from benchyard.core.cases import Case
from tests.alerts.yard import sqlite_only
from tests.support.api import SimulatedNode, job, submit

NO_NUMBA = {"backend_problems": {"numba": "Numba needs NumPy 2.4 or less"}}
RUNTIMES = {"new": NO_NUMBA, "old": {"environment": {"numpy": "2.3"}}, "lost": {"problem": "gone"}}
TRIAD = {"workload": "stream", "params": {"kernels": ["triad"]}}


def test_the_default_runtime_keeps_the_series_keys_of_0_1_0():
    key = "1a486c540558cc8b3afcf35da0b4ca589eabb00c931b0ab5408f12ffd4eebe0f"
    assert Case.parse("stream", {}, "numba").series_key("triad") == key


def test_a_job_goes_only_to_a_node_where_its_runtime_works(app, api):
    def refusal(**request):
        reply = api.post("/jobs", json=TRIAD | request)
        assert reply.status_code == 422
        return reply.text

    plain, owner = SimulatedNode(app), SimulatedNode(app, hostname="beta", runtimes=RUNTIMES)
    assert "no matching node has a runtime nope; they have default, lost" in refusal(runtime="nope")
    assert "alpha has no runtime old" in refusal(runtime="old", on="alpha")
    assert "the runtime lost of the best-suited node beta is broken: gone" in refusal(
        runtime="lost"
    )
    # `auto` is numba on this node, and must not turn into numpy for one runtime.
    assert "NumPy 2.4 or less); choose the backend numpy" in refusal(runtime="new")
    assert "up to 40 letters" in refusal(runtime="/usr/bin/python")

    first, second = submit(api, runtime="new", backend="numpy"), submit(api, runtime="old")
    assert plain.claim() is None
    owner.register(runtimes={"new": NO_NUMBA, "old": NO_NUMBA})
    claimed = owner.claim()
    assert (claimed["job_id"], claimed["case"]["runtime"]) == (first, "new")
    owner.report(claimed)
    assert owner.claim() is None
    assert "Numba needs NumPy" in job(api, second)["waiting"]
    owner.register(runtimes=RUNTIMES)
    assert owner.claim()["case"]["backend"] == "numba"


@sqlite_only
def test_a_sweep_of_runtimes_makes_series_that_stay_apart(app, api, pages):
    node = SimulatedNode(app, runtimes=RUNTIMES)

    def runtimes_of(reply):
        return [each["runtime"] for each in reply.json()["jobs"]]

    entries = [TRIAD | {"runtime": ["default", "old"]}]
    run = api.post("/runs", json={"cases": entries})
    assert runtimes_of(run) == ["default", "old"]
    while claimed := node.claim():
        node.report(claimed)
    assert runtimes_of(api.post(f"/runs/{run.json()['id']}/rerun")) == ["default", "old"]
    assert runtimes_of(api.post("/runs", json={"cases": entries, "runtime": "old"})) == ["old"]
    form = {"workload": "stream", "kernels": "triad", "runtime": ["default", "old"]}
    assert "--runtime default,old" in pages.post("/submit/preview", data=form).text

    [series] = api.get("/series", params={"runtime": "old"}).json()["items"]
    assert len(api.get("/series").json()["items"]) == 2
    for path in ("/series", f"/series/{series['id']}", "/runs/1", "/jobs/2"):
        assert "numba in old" in pages.get(path).text, path
    assert "numpy 2.3" in pages.get(f"/nodes/{node.id}").text
    rows = csv.DictReader(api.get("/exports").text.splitlines())
    assert [row["runtime"] for row in rows] == ["default", "old"]

    lines = api.get("/exports", params={"format": "jsonl"}).text.splitlines()
    elsewhere = "".join(
        json.dumps(json.loads(line) | {"origin": f"x{n}"}) + "\n" for n, line in enumerate(lines)
    )
    api.post("/projects", json={"name": "copy"})
    assert api.post("/imports?project=copy", content=elsewhere).is_success
    imported = api.get("/series", params={"project": "copy"}).json()["items"]
    assert sorted(each["runtime"] for each in imported) == ["default", "old"]
