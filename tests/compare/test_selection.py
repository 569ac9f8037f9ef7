"""Every comparison keeps to its project, the default branch and the series that are in use."""

import re

import pytest

from tests.support.fleet import cases
from tests.support.projects import new_project, signed_in

SUITE = cases("stream", kernels="triad") + cases("fully-connected", batch=[1, 2]) + cases("peak")
VIEWS = ["/comparisons", "/comparisons?by=node", "/scaling", "/roofline", "/rankings", "/pairs"]
PAGES = ["/compare", "/scaling", "/roofline", "/rankings", "/checks", "/compare/cases.csv"]


def test_another_project_changes_no_view_and_its_ids_do_not_exist(api, fleet, either_database):
    vision = new_project(api, "vision")
    pages = signed_in(vision)
    fleet.add("ash", 3)
    fleet.project_id = 2
    own = fleet.run(SUITE)

    def views():
        texts = [vision.get(path).text for path in VIEWS] + [pages.get(path).text for path in PAGES]
        return [re.sub(r'name="form_id" value="\w+"', "", text) for text in texts]  # It is random.

    before = views()
    fleet.project_id = 1
    secret = fleet.run(SUITE + cases("graph"), speed=lambda *_: 9, tags={"branch": "hush"})
    fleet.run(SUITE, state=lambda *_: "failed")
    result = {"name": "sort", "samples": [1]}
    assert api.post("/results", json={"hardware": "Prototype", "results": [result]}).is_success
    assert views() == before

    for path, theirs, nobodys in [
        *((f"{view}?run=", secret, 987) for view in ("/comparisons", "/scaling", "/rankings")),
        (f"/comparisons?run={own}&baseline=", secret, 987),
        (f"/checks/{own}?baseline=", secret, 987),
        (f"/checks/{own}?baseline=", "hush", "none"),
        (f"/checks/{own}?baseline=branch=", "hush", "none"),
        ("/comparisons?hardware=", "Prototype", "Nonesuch"),
        ("/comparisons?branch=", "hush", "none"),
    ]:
        reply, expected = vision.get(f"{path}{theirs}"), vision.get(f"{path}{nobodys}")
        assert reply.status_code == expected.status_code >= 400
        assert reply.text.replace(str(theirs), str(nobodys)) == expected.text
    for path in (f"/checks/{own}", "/comparisons", "/rankings"):
        assert api.get(path, params={"project": "vision"}).json() == vision.get(path).json()


def test_a_pull_request_shows_only_where_its_branch_is_named(api, fleet, get, either_database):
    first, *_ = fleet.add("ash", 3)
    main = fleet.run(SUITE, tags={"branch": "main"})
    before = [get(path) for path in VIEWS if "?" not in path]
    sweep = cases("fully-connected", inputs=[8, 16, 32])
    fix = {"branch": "fix"}
    fleet.run(SUITE + sweep, tags=fix, speed=lambda machine, _: 0.5 if machine is first else 1)
    fleet.run(cases("graph"), tags=fix, state=lambda *_: "failed")
    assert [get(path) for path in VIEWS if "?" not in path] == before

    assert get("/comparisons", branch="main") == before[0]
    assert get("/comparisons", branch="fix")["total"] > before[0]["total"]
    assert get("/scaling", branch="fix")["sweep"]["parameter"] == "inputs"
    assert get("/rankings", branch="fix")["nodes"][0]["verdict"] == "slow"
    later = fleet.run(SUITE[1:], tags={"branch": "main"})
    assert get("/comparisons", run=later)["baseline"] == str(main)

    [gone] = {r["series_id"] for r in get(f"/checks/{later}", baseline=main)["results"][:1]}
    assert api.patch(f"/series/{gone}", json={"is_archived": True}).is_success
    assert get(f"/checks/{later}", baseline=main)["counts"]["missing"] == 2
    assert sum(side["cases"] for side in get("/comparisons", by="node")["sides"]) == 11


def test_the_mean_is_of_speeds_and_a_change_from_zero_has_no_ratio(api, pages, get):
    def post(hardware, seconds, size, leaks):
        results = [
            {"name": "sort", "samples": [seconds]},
            {"name": "sort", "samples": [size], "unit": "MB"},
            {"name": "idle", "samples": [0], "unit": "W"},
            {"name": "leaks", "samples": [leaks], "unit": "<i>|%{x}", "better": "lower"},
        ]
        reply = api.post("/results", json={"hardware": hardware, "run": "CI", "results": results})
        assert reply.is_success, reply.text
        return reply.json()["run_id"]

    for _ in range(3):
        post("A", 1, 100, 0)
    post("B", 0.5, 400, 3)
    found = get("/comparisons")
    assert (found["mean_of"], found["sides"][1]["shared_cases"]) == ("speed", 1)
    assert found["sides"][1]["speedup"]["ratio"] == pytest.approx(2)
    cells = {
        row["case"].removeprefix("posted "): row["cells"][found["sides"][1]["key"]]
        for row in found["items"]
    }
    ratios = {case: cell["speedup"] and cell["speedup"]["ratio"] for case, cell in cells.items()}
    assert ratios == pytest.approx({"idle": 1, "leaks": None, "sort": 2, "sort (B)": 0.25})
    for row in found["items"]:
        assert "<i>" not in pages.get("/compare", params={"case": row["key"]}).text

    run = post("A", 1, 101, 3)
    check = get(f"/checks/{run}")
    assert [(r["case"], r["verdict"], r["baseline"], r["value"]) for r in check["results"][:2]] == [
        ("leaks", "regression", 0, 3),
        ("sort (B)", "regression", 100e6, 101e6),
    ]
    assert check["counts"] == {"regression": 2, "pass": 2}
    assert "| `0 <i>¦%{x}` | `3 <i>¦%{x}` |" in check["markdown"]
    assert "| 100 MB | 101 MB | 1.0% worse |" in check["markdown"]
    assert get(f"/checks/{run}", threshold=5)["counts"] == {"regression": 1, "pass": 3}
    page = pages.get("/checks", params={"run": run, "threshold": ""})
    assert (page.status_code, "<i>" in page.text) == (200, False)
