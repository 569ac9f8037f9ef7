"""Which results are the same: those at one place of one file, with the same statements."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from tests.alerts.yard import sqlite_only
from tests.formats.samples import (
    BABELSTREAM,
    BABELSTREAM_CSV,
    BENCHER,
    CRITERION,
    GBENCH_CONSOLE,
    SAMPLES,
    STREAM,
    criterion_folder,
)
from tests.imports.helpers import added, bencher, exported, nanoseconds, row_counts, send


def test_importing_again_adds_nothing(api, sessions):
    first = send(api, STREAM).json()
    before = row_counts(sessions)
    again = send(api, STREAM.replace("\n", "\r\n").encode("utf-16"), name="copy", hardware="BOX")
    assert (again.status_code, added(again)) == (200, [0])
    assert again.json()["imports"][0]["id"] == first["imports"][0]["id"]
    assert again.json()["results"][0]["series_id"] == first["results"][0]["series_id"]
    assert row_counts(sessions) == before


def test_twins_that_arrive_at_once_are_stored_once(api):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: send(api, STREAM), range(4)))
    assert sorted(added(reply)[0] for reply in replies) == [0, 0, 0, 4]


def test_a_log_that_grew_adds_its_new_runs_but_equal_figures_of_another_file_count(api):
    later = BABELSTREAM.replace("10:00:00", "11:00:00")
    assert [added(send(api, log)) for log in (BABELSTREAM, BABELSTREAM + later)] == [[5], [5]]
    slower = BENCHER.replace("12.50", "13.50")
    assert [added(send(api, log, date="2024-01-01")) for log in (BENCHER, slower)] == [[2], [2]]


@pytest.mark.parametrize("run", [STREAM, CRITERION, BABELSTREAM_CSV, STREAM + BENCHER])
def test_an_undated_log_that_grew_adds_only_its_new_runs(api, run):
    [count] = added(send(api, run))
    assert [added(send(api, run * runs)) for runs in (2, 4, 4)] == [[count], [2 * count], [0]]
    assert added(send(api, run * 5, date="2024-01-01")) == [count]
    api.delete("/imports/1")
    assert (len(exported(api)), added(send(api, run * 4))) == (5 * count, [0])
    assert added(send(api, run * 2, hardware="Another")) == [2 * count]


def test_a_criterion_folder_adds_only_the_benchmarks_that_ran_again(api):
    def send_folder(second):
        uploads = criterion_folder("a", 10.123456) + criterion_folder("b", second)
        return added(api.post("/imports?hardware=Box", files=[("files", each) for each in uploads]))

    assert [send_folder(20.123456), send_folder(21.654321)] == [[2], [1]]


def test_a_commit_whose_figures_equal_an_earlier_ones_is_a_run_and_fails_its_check(api):
    times = [400, 200, 201, 200, 199, 200, 201, 400]
    replies = [send(api, bencher(time), tag=f"commit={at}") for at, time in enumerate(times)]
    assert [added(reply) for reply in replies] == [[1]] * 8
    assert replies[-1].json()["imports"][0]["run_id"] == 8
    assert api.get("/checks/8").json()["verdict"] == "regression"
    assert added(send(api, bencher(400), tag="commit=7")) == [0]


@sqlite_only
def test_every_statement_sets_the_same_file_apart_in_every_format(api):
    folder = [("files", each) for each in criterion_folder("a", 10.5)]
    for files in [folder, *([("files", each)] for each in SAMPLES.items())]:
        counts = [
            added(api.post("/imports", params={"hardware": "Box"} | stated, files=files))[0]
            for stated in [{}, {"tag": "commit=1"}, {"tag": "commit=2"}, {"backend": "other"}] * 2
        ]
        assert counts[0] > 0
        assert counts == [counts[0]] * 4 + [0] * 4
    for stated in ({"date": "2020-01-01"}, {"date": "2020-01-02"}, {"hardware": "Other"}):
        assert [added(send(api, BENCHER, **stated)) for _ in range(2)] == [[2], [0]]
    # This file names its hardware and date, so what is stated of them is not used.
    assert added(send(api, BABELSTREAM, hardware="Other", date="2020-01-01")) == [0]


def test_a_commit_that_adds_a_benchmark_keeps_the_equal_figures_of_the_others(api):
    send(api, bencher(400), tag="commit=1")
    assert added(send(api, bencher(400) + bencher(5, name="new"), tag="commit=2")) == [2]
    assert added(send(api, bencher(400), tag="commit=3")) == [1]


@sqlite_only
def test_a_repeated_name_does_not_make_another_commits_file_a_grown_log(api):
    same_name = bencher(5, 7, name="parse")
    for commit, time in enumerate([400, 200, 201, 200, 199, 200, 201]):
        send(api, bencher(time) + same_name, tag=f"commit={commit}")
    reply = send(api, bencher(400) + same_name + bencher(3, name="new"), tag="commit=7")
    assert added(reply) == [4]
    assert api.get("/checks/8").json()["verdict"] == "regression"


def test_the_rest_of_a_cut_log_joins_its_run_and_the_check_sees_all_of_it(api):
    def log(time):
        return bencher(time) + bencher(50, name="hash") + bencher(9, name="copy")

    send(api, bencher(400) + bencher(50, name="hash"), tag="commit=0")
    for commit, time in enumerate([200, 201, 200, 199, 200, 201], 1):
        send(api, log(time), tag=f"commit={commit}")
    send(api, log(400)[:50], tag="commit=7")
    [report] = send(api, log(400), tag="commit=7").json()["imports"]
    assert (report["added"], report["run_id"]) == (2, 8)
    assert api.get("/checks/8").json()["counts"] == {"regression": 1, "pass": 2}

    # The same benchmarks once more are another run, which may be cut and continued too.
    for rest in (bencher(400), log(400)):
        [report] = send(api, log(400) + rest, tag="commit=7").json()["imports"]
        assert report["run_id"] == 9
    for import_id in (8, 11):
        api.delete(f"/imports/{import_id}")
    assert [len(exported(api, run_id=run_id)) for run_id in (8, 9)] == [3, 1]


@sqlite_only
def test_a_log_of_many_runs_may_gain_only_new_benchmarks_under_a_new_tag(api):
    logs = [bencher(4), bencher(4, 2), bencher(4, 2) + bencher(9, name="new")]
    assert [added(send(api, log, tag=f"commit={at}")) for at, log in enumerate(logs)] == [[1]] * 3

    monday = "Mon Jan  1 10:00:00 UTC 2024\n" + bencher(4, name="a")
    tuesday = "Tue Jan  2 10:00:00 UTC 2024\n" + bencher(4, name="b")
    assert added(send(api, monday, tag="day=1")) == [1]
    assert added(send(api, monday + tuesday, tag="day=2")) == [1]


def test_a_log_of_many_runs_may_get_a_new_tag_each_time_that_it_has_grown(api):
    times = [400, 200, 400]
    for count in (1, 2, 3):
        assert added(send(api, bencher(*times[:count]), tag=f"commit={count}")) == [1]
    api.delete("/imports/1")
    assert [each["run"]["tags"]["commit"] for each in exported(api)] == ["1", "2", "3"]


@pytest.mark.parametrize("difference", [("2.50 ms", "2.60 ms"), ("  280 ", "  281 ")])
def test_two_nodes_logs_of_the_same_second_keep_their_equal_rows(api, difference):
    logs = [GBENCH_CONSOLE, GBENCH_CONSOLE.replace(*difference)]
    assert [added(send(api, log)) for log in logs] == [[2], [2]]


@sqlite_only
def test_a_last_number_with_more_digits_makes_another_file(api):
    logs = [f"BM_a   5 ns   5 ns   {iterations}\n" for iterations in (100, 1000, 10)]
    assert [added(send(api, log)) for log in logs] == [[1]] * 3


@sqlite_only
def test_a_copy_from_a_spreadsheet_or_without_its_last_line_break_is_the_same_file(api):
    send(api, BABELSTREAM_CSV)
    for copy in (BABELSTREAM_CSV.replace(",", ";").replace(".", ","), BABELSTREAM_CSV.strip()):
        [report] = send(api, copy).json()["imports"]
        assert (report["id"], report["added"]) == (1, 0)


def test_whatever_the_order_each_import_keeps_its_results_until_it_is_undone(api, sessions):
    times, before = [4, 2, 4], row_counts(sessions)
    orders = list(permutations([1, 2, 3]))
    for sending, undoing in zip(orders, orders[2:] + orders[:2], strict=True):
        replies = {count: send(api, bencher(*times[:count])) for count in sending}
        assert nanoseconds(api) == times
        for count in undoing:
            api.delete(f"/imports/{replies.pop(count).json()['imports'][0]['id']}")
            assert nanoseconds(api) == times[: max(replies, default=0)]
        assert row_counts(sessions) == before


def test_a_log_that_was_continued_in_two_places_lives_on_in_either(api):
    assert [added(send(api, bencher(*times))) for times in ([4], [4, 2], [4, 9])] == [[1]] * 3
    for import_id, left in ((1, [4, 2, 9]), (2, [4, 9]), (3, [])):
        api.delete(f"/imports/{import_id}")
        assert nanoseconds(api) == left


def test_after_an_undo_the_grown_log_is_one_whole_run(api):
    send(api, bencher(4))
    send(api, bencher(4, 2))
    assert api.get("/imports/2").json()["shared_count"] == 1
    api.delete("/imports/1")
    detail = api.get("/imports/2").json()
    assert (detail["result_count"], detail["shared_count"]) == (2, 0)
    assert [each["run"]["id"] for each in exported(api, import_id=2)] == [2, 2]
    assert [run["id"] for run in api.get("/runs").json()["items"]] == [2]


def test_versions_of_a_log_that_arrive_at_once_double_nothing(api):
    for round_ in range(3):
        logs = [bencher(*range(1, count), name=f"b{round_}") for count in (21, 41, 11, 41)]
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda log: send(api, log), logs))
        assert sum(added(reply)[0] for reply in replies) == 40
    assert sorted(nanoseconds(api)) == sorted([*range(1, 41)] * 3)


def test_a_result_that_the_shorter_log_had_cut_short_is_completed(api):
    cut = GBENCH_CONSOLE[: GBENCH_CONSOLE.index("BM_copy<int, 4>/64     11.0")]
    assert [added(send(api, log)) for log in (cut, GBENCH_CONSOLE)] == [[1], [1]]
    first = exported(api)[0]
    assert (first["value"], len(first["samples"][0]["values"])) == (pytest.approx(11e-9), 3)

    unchecked = STREAM[: STREAM.index("Solution Validates")]
    failed = STREAM.replace("Solution Validates:", "Failed Validation on array a[],")
    assert [added(send(api, log)) for log in (unchecked, failed)] == [[4], [0]]
    assert [each["valid"] for each in exported(api, workload="stream")] == [False] * 4


def test_a_file_is_known_under_its_classes_old_name_and_its_new_one(api, sessions):
    send(api, BENCHER)
    api.patch("/hardware/1", json={"name": "Renamed"}).raise_for_status()
    before = row_counts(sessions)
    assert [added(send(api, BENCHER, hardware=name)) for name in ("Box", "Renamed")] == [[0], [0]]
    assert row_counts(sessions) == before
