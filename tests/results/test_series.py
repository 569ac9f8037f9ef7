import pytest

from benchyard.core.unit_formatting import format_metric

TRIAD = {"kernels": "triad", "elements": 1000}


def test_raw_samples_and_their_context_come_back_exactly(api, node):
    by_process = [[0.1 + 0.2, 1e-9 / 3], [2.5]]
    done = node.run(api, {"by_process": by_process, "peak_memory_bytes": 2**34}, params=TRIAD)
    [result] = done["results"]
    assert [process["seconds"] for process in result["samples"]] == by_process
    assert result["samples"][0]["first_pass"] == 9.0
    assert (done["environment"], done["peak_memory_bytes"]) == ({"numpy": "2.4"}, 2**34)
    assert done["hardware_name"] == "Test CPU, 4 cores"


def test_an_upgrade_and_other_controls_extend_the_same_line(api, node):
    node.run(api, {"by_process": [[2.0]]}, params=TRIAD)
    upgraded = {"by_process": [[3.0]], "environment": {"numpy": "2.5"}}
    node.run(api, upgraded, params=TRIAD | {"repeats": 7}, backend="numba")
    [series] = api.get("/series").json()["items"]
    history = api.get(f"/series/{series['id']}/history?full=true").json()["items"]
    assert [point["bytes_per_second"] for point in history] == [12_000, 8000]
    assert series["latest"] == history[-1]
    brief = api.get(f"/series/{series['id']}/history").json()["items"]
    assert [(point["job_id"], point["value"]) for point in brief] == [(1, 12_000), (2, 8000)]
    assert "seconds" not in brief[0]


def test_results_are_listed_as_they_arrived_and_by_run(api, node):
    for moment in ("2024-01-02T00:00:00Z", "2024-01-01T00:00:00Z"):
        node.run(api, {"measured_at": moment}, params={"kernels": ["copy", "triad"]})
    first = api.get("/results?limit=3").json()
    rest = api.get("/results", params={"cursor": first["next"]}).json()
    listed = [(each["run_id"], each["name"]) for each in first["items"] + rest["items"]]
    assert listed == [(2, "triad"), (2, "copy"), (1, "triad"), (1, "copy")]
    assert [each["id"] for each in api.get("/results?run_id=1").json()["items"]] == [2, 1]
    assert api.get("/results?run_id=3").status_code == 404


def test_history_is_in_order_of_measuring_across_pages(api, node):
    for moment in ("03:00:00Z", "10:00:00+09:00", "02:00:00Z", "02:00:00Z"):
        done = node.run(api, {"measured_at": f"2024-01-01T{moment}"}, params=TRIAD)
    path = f"/series/{done['results'][0]['series_id']}/history"
    first = api.get(path, params={"limit": 2}).json()
    second = api.get(path, params={"limit": 2, "cursor": first["next"]}).json()
    hours = [point["measured_at"] for point in first["items"] + second["items"]]
    assert hours == [f"2024-01-01T0{hour}:00:00Z" for hour in (1, 2, 2, 3)]
    assert second["next"] is None


def test_series_are_found_by_result_and_backend(api, node):
    for backend in ("numpy", "numba"):
        node.run(api, backend=backend)
    [found] = api.get("/series", params={"name": "dot", "backend": "numpy"}).json()["items"]
    assert (found["name"], found["backend"], found["latest"]["job_id"]) == ("dot", "numpy", 1)


def test_a_series_shows_one_statistic_and_names_it(api, node, pages):
    # Its best time is 0.2 s, and its median 0.3 s.
    [result] = node.run(api, params={"kernels": ["triad"]})["results"]
    median, best = (format_metric("bytes", result["bytes"] / seconds) for seconds in (0.3, 0.2))
    for path in ("/series", "/series/1", "/history?series=1"):
        text = pages.get(path).text
        assert (median in text, best in text, "median" in text) == (True, False, True)
    assert api.get("/series/1").json()["statistic"] == "median"
    assert ",median,B/s,higher," in pages.get("/series/1/history.csv").text.splitlines()[1]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_list_takes_the_short_ids_that_tables_print(api, node):
    node.run(api, params={"kernels": "dot"})
    for name, commit in (("sort", "1a2b3c4" + "d" * 33), ("merge", "f" * 40)):
        results = [{"name": name, "samples": [1.0], "unit": "s"}]
        batch = {"hardware": "CI", "git": {"commit": commit}, "results": results}
        api.post("/results", json=batch).raise_for_status()

    def listed(**query):
        return [each["name"] for each in api.get("/series", params=query).json()["items"]]

    assert listed(node_id=node.id[:6]) == listed(hardware="1") == ["dot"]
    assert listed(tag="commit=1a2b3c4") == ["sort"]
