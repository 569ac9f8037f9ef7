import pytest


def test_a_file_with_many_dates_is_checked_by_its_latest_results(api, get, either_database):
    steady = [10, 10.1, 9.9] * 4
    histories = {"jumps": [*steady, 15], "ends_early": steady, "noisy": [5, 20, 9] * 3, "new": [3]}
    rows = [
        f"{name},{value},s,2026-01-{day:02}T09:00:00,Box"
        for name, values in histories.items()
        for day, value in enumerate(values, 1)
    ]
    table = "\n".join(["name,value,unit,date,hardware", *reversed(rows)])
    api.post("/imports", files={"files": ("history.csv", table)}).raise_for_status()
    check = get("/checks/1")
    assert {each["case"]: (each["verdict"], each["value"]) for each in check["results"]} == {
        "jumps": ("regression", pytest.approx(15)),
        "ends_early": ("pass", pytest.approx(9.9)),
        "noisy": ("inconclusive", pytest.approx(9)),
        "new": ("inconclusive", 3),
    }
    assert check["results"][0]["baseline"] == pytest.approx(10, rel=0.001)
    undecided = get("/checks/1", threshold=40)
    assert [step["command"] for step in undecided["next_steps"]] == ["benchyard import FILE"]
    assert "process" not in undecided["markdown"]
