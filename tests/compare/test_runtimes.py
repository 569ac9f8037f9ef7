"""Comparisons never pool the results of different runtimes."""

import pytest

from tests.support.fleet import cases


def test_runtimes_are_compared_on_the_same_nodes_and_never_pooled(fleet, get, pages):
    slow = fleet.add("ash", 3)[0]
    slow.speed = 0.5
    before = fleet.run(cases("peak", "numpy"))
    slow.environment |= {"numpy": "2.5", "variables": "1a2b"}
    after = fleet.run(cases("peak", "numpy", "new"), [slow], speed=lambda *_: 1.25)
    fleet.run(cases("peak", "numba"))

    by_runtime = get("/comparisons", by="runtime")
    new = by_runtime["sides"][1]
    assert (by_runtime["baseline"], new["shared_cases"]) == ("default", 1)
    assert new["speedup"]["ratio"] == pytest.approx(1.25, rel=0.02)
    assert new["environment"] == [
        {"name": "numpy", "value": "2.5", "reference": "2.4"},
        {"name": "variables", "value": "1a2b", "reference": "unset"},
    ]
    assert "Runtimes" in pages.get("/compare?by=runtime").text

    for by in ("hardware", "node", "backend"):
        found = get("/comparisons", by=by)["items"]
        assert sorted(case["case"] for case in found) == ["peak", "peak · in new"]
    assert get("/comparisons", runtime="new")["total"] == 1
    [case] = get("/comparisons", run=[before, after], node=slow.id)["items"]
    assert case["cells"][str(after)]["how"].startswith("numpy in new")
    assert case["cells"][str(after)]["speedup"]["ratio"] == pytest.approx(1.25, rel=0.02)
