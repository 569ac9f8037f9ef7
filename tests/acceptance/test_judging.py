"""`accept` on node files, whose triad must reach 100 GB/s."""

import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from benchyard.cli import main
from benchyard.core.errors import BadInput
from benchyard.core.suite_toml import parse_suite, suite_toml
from tests.support.api import CAPACITY, GIB, HARDWARE
from tests.support.deliveries import SUITE, node_file
from tests.support.everything import CARD
from tests.support.processes import ROOT, cli

WRONG = "Wrong result: triad is outside its tolerance"
BURN_IN = 'burn_in = "8min"\n' + SUITE


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nodes").mkdir()


def run(*words):
    return CliRunner().invoke(main.app, words)


def accept(*files, options=("--json",)):
    for number, content in enumerate(files):
        Path(f"nodes/{number}.jsonl").write_bytes(content)
    return run("accept", "nodes", *options)


def judge(*files, options=()):
    done = accept(*files, options=("--json", *options))
    answer = json.loads(done.stdout)
    assert done.exit_code == {"pass": 0, "fail": 1, "inconclusive": 3}[answer["verdict"]]
    return answer


@pytest.mark.parametrize(
    ("speeds", "flags", "verdict"),
    [
        ([101], [], "pass"),
        ([80], [], "fail"),
        ([98], [], "inconclusive"),
        ([98, 98], [], "fail"),
        ([98, 101], [], "inconclusive"),
        ([98, 101, 102], [], "pass"),
        ([80, 120, 80], [], "fail"),
        ([80], ["contended"], "inconclusive"),
        ([10], ["contended"], "fail"),
        ([101], ["contended"], "pass"),
        ([50, 50], ["partial"], "inconclusive"),
    ],
)
def test_most_measurements_decide_and_a_doubtful_miss_fails_no_node(speeds, flags, verdict):
    assert judge(node_file("a", *speeds, flags=flags))["verdict"] == verdict


def test_a_uniformly_slow_delivery_fails_with_its_margins():
    answer = judge(*(node_file(name, 90) for name in "abcde"))
    assert answer["counts"] == {"pass": 0, "inconclusive": 0, "fail": 5}
    assert [node["margin"] for node in answer["nodes"]] == pytest.approx([-0.1] * 5)


def test_the_sentence_gives_the_largest_miss_of_the_worst_node():
    suite = SUITE.replace('["triad"]', '["copy", "triad"]') + 'expect.copy = ">= 50 GB/s"\n'
    one = judge(node_file("a", 20, suite=suite))["sentence"]
    assert re.fullmatch(r"a fails\. The worst of 2 reasons: .*triad.* 5\.0× slower.*", one)
    two = judge(node_file("a", 80), node_file("b", 40))["sentence"]
    assert re.search(r"fail\. The worst is b: .*40 GB/s is 2\.5× slower", two)


@pytest.mark.parametrize(("speed", "is_cut_off"), [(42, False), (20, True)])
def test_the_reports_scale_reaches_a_miss_or_says_that_it_is_cut_off(speed, is_cut_off):
    speeds = [speed + minute / 10 for minute in range(9)]
    accept(node_file("a", *speeds, suite=BURN_IN), options=("--report", "report.html"))
    report = Path("report.html").read_text()
    assert "3.0× slower</span> <strong>limit</strong> <span>3.0× faster" in report
    assert ("<polygon" in report, "beyond the end of the scale" in report) == (is_cut_off,) * 2
    assert '<td class="number">none</td>' in report  # A node that sped up has no slowdown.


def test_a_node_that_passes_far_behind_its_peers_is_named():
    files = (node_file(f"n{number}", 150 + number / 10) for number in range(8))
    answer = judge(node_file("laggard", 105), *files)
    assert answer["sentence"] == "All 9 nodes pass. laggard passes, but is an outlier."


def test_a_missing_result_or_a_missing_node_never_passes():
    two_cases = SUITE + '[[cases]]\nworkload = "peak"\n'
    [node] = judge(node_file("a", suite=two_cases))["nodes"]
    assert (node["verdict"], node["problems"][0]["text"]) == (
        "inconclusive",
        "no result for peak on numba",
    )
    answer = judge(node_file("a", suite="expect.nodes = 2\n" + SUITE))
    assert answer["verdict"] == "inconclusive"
    assert "1 of the 2 delivered nodes has no results" in answer["sentence"]


def test_a_repair_makes_up_for_slowness_and_a_crash_but_not_for_a_wrong_answer():
    repaired = node_file("a", 110, day=1)
    assert judge(node_file("a", 50, 50, 50), repaired)["verdict"] == "pass"
    assert judge(node_file("a", error="It crashed."), repaired)["verdict"] == "pass"
    assert judge(node_file("a", error=WRONG), repaired)["verdict"] == "fail"
    assert judge(node_file("a", 50, day=2), repaired)["verdict"] == "fail"


def test_a_run_whose_measurements_disagree_does_not_pass_after_a_slow_one():
    answer = judge(node_file("a", 50, 50), node_file("a", 50, 120, day=1))
    assert answer["verdict"] == "inconclusive"


def test_a_later_suite_replaces_only_what_it_expects_anew():
    slow = node_file("a", 90, 90, suite="expect.cores = 3\n" + SUITE)
    other_case = node_file("a", day=1, suite=SUITE.replace("100_000_000", "100_000_001"))
    [node] = judge(slow, other_case)["nodes"]
    assert [each["verdict"] for each in node["results"]] == ["pass", "fail"]
    assert node["problems"][0]["text"] == "cores: 4, expected 3"
    corrected = node_file("b", day=1, suite="expect.cores = 4\n" + SUITE.replace("100 GB", "80 GB"))
    assert judge(slow, corrected)["verdict"] == "pass"


def test_a_repair_makes_up_for_a_missing_gpu_and_a_lost_gpu_never_passes():
    def gpu_file(day, **facts):
        content = node_file("a", day=day, suite=SUITE + 'backend = "cupy"', **facts)
        return content.replace(
            b'"device":"cpu"', b'"device":"gpu0"' if facts["gpus"] else b'"device":"gpu"'
        )

    repaired = gpu_file(1, gpus=[CARD])
    assert judge(gpu_file(0, gpus=[], error="It has no GPU."), repaired)["verdict"] == "pass"
    [node] = judge(node_file("a", day=2, gpus=[]), repaired)["nodes"]
    assert node["problems"][0]["text"] == "gpu0 was measured, but the node no longer reports it"


def test_a_copy_of_a_file_is_no_second_measurement():
    assert judge(node_file("a", 98), node_file("a", 98))["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("expected", "changes", "problem"),
    [
        ('cpu_model = "test cpu"\ncores = ">= 4"\nmemory = "16 GB"\ngpu_count = 0', {}, None),
        ("cores = 4", {"hardware": HARDWARE | {"cores": 3}}, "cores: 3, expected 4"),
        (
            'memory = "16 GiB"',
            {"capacity": CAPACITY | {"memory_bytes": 15 * GIB}},
            "memory: 15 GiB",
        ),
        ('gpu_model = "H100"', {}, "GPU model: none, expected H100"),
        ("gpu_count = 0", {"gpus": None}, "GPUs: not reported"),
    ],
)
def test_the_inventory_must_match(expected, changes, problem):
    [node] = judge(node_file("a", suite=f"[expect]\n{expected}\n{SUITE}", **changes))["nodes"]
    assert [each["text"][: len(problem or "")] for each in node["problems"]] == [problem] * bool(
        problem
    )


def test_a_burn_in_must_last_and_stay_fast_to_its_end():
    steady = judge(node_file("a", *[110] * 9, suite=BURN_IN, flags=["throttled"]))["nodes"][0]
    assert (steady["verdict"], steady["burn_in"]["throttled"]) == ("pass", 9)
    assert judge(node_file("a", *[110] * 5, suite=BURN_IN))["verdict"] == "inconclusive"
    [fading] = judge(node_file("a", *[110] * 6, *[88] * 3, suite=BURN_IN))["nodes"]
    assert (fading["verdict"], fading["burn_in"]["drift"]) == ("fail", pytest.approx(-0.2))


def test_every_result_must_pass_in_the_last_third_of_a_burn_in():
    assert judge(node_file("a", *[110] * 11, 60, 60, suite=BURN_IN))["verdict"] == "inconclusive"
    only_before = node_file("a", day=-1, suite=SUITE.replace("100_000_000", "100_000_001"))
    [node] = judge(only_before, node_file("a", *[110] * 9, suite=BURN_IN))["nodes"]
    assert "not measured in the last third" in node["problems"][0]["text"]


def test_an_expectation_can_be_a_share_of_a_reference_or_a_time():
    Path("good.jsonl").write_bytes(node_file("good", 200))
    share = node_file("a", 110, suite=SUITE.replace("100 GB/s", "50% of golden"))
    assert "--reference" in str(accept(share).exception)
    assert judge(share, options=("--reference", "good.jsonl"))["nodes"][0][
        "margin"
    ] == pytest.approx(0.1)
    timed = node_file("a", 120, suite=SUITE.replace(">= 100 GB/s", "<= 22 ms"))  # It takes 20 ms.
    assert judge(timed)["nodes"][0]["margin"] == pytest.approx(0.1)


def test_drafted_expectations_pass_the_good_node_and_fail_one_beyond_the_margin():
    Path("good.jsonl").write_bytes(node_file("good", 50, day=-1) + node_file("good", 201))
    drafted = run("suites", "expect", "good.jsonl", "--margin", "10").stdout
    assert 'expect.triad = ">= 180 GB/s"' in drafted
    assert 'cpu_model = "Test CPU"' in drafted
    Path("drafted.toml").write_text(drafted)
    answer = judge(node_file("a", 201), node_file("b", 160), options=("--suite", "drafted.toml"))
    assert answer["sentence"].startswith("1 of 2 nodes passes; b fails. The ")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('expect.traid = ">= 1 GB/s"', "no result 'traid'"),
        ('expect.copy = ">= 1 GB/s"', "no result 'copy'"),
        ('expect.triad = ">= 1 GFLOP/s"', "measured in B/s"),
        ('expect.triad = "<= 1 GB/s"', "higher is better"),
        ('expect.triad = ">= 1,5 GB/s"', "decimal point"),
        ('expect.triad = ">= 95%"', "must name a run"),
        ('expect.triad = "380"', "must look like"),
    ],
)
def test_a_bad_expectation_is_refused_with_its_line(line, cause):
    with pytest.raises(BadInput, match=f"line 5.*{cause}"):
        parse_suite(SUITE.replace('expect.triad = ">= 100 GB/s"', line), "suite.toml")


def test_the_manuals_suite_reads_back_from_its_toml():
    [text] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/acceptance.md").read_text(), re.S)
    suite = parse_suite(text, "manual")
    assert (suite.expect.gpu_count, suite.reference_names) == (4, ["golden"])
    assert parse_suite(suite_toml(suite), "again") == suite


def test_the_reports_have_every_verdict_and_keep_a_host_name_as_text():
    hostile = "=<script>alert(1)</script>"
    files = node_file(hostile, 50), node_file("near", 99), node_file("good")
    done = accept(*files, options=("--csv", "--report", "r.html", "--junit", "j.xml"))
    rows = [(row["node"], row["verdict"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert rows == [(f"'{hostile}", "fail"), ("near", "inconclusive"), ("good", "pass")]
    suites = {each.get("name"): each for each in ElementTree.parse("j.xml").getroot()}
    counts = {name: (each.get("failures"), each.get("errors")) for name, each in suites.items()}
    assert counts == {
        "delivery": ("1", "0"),
        hostile: ("2", "0"),
        "near": ("0", "2"),
        "good": ("0", "0"),
    }
    report = Path("r.html").read_text()
    assert not re.search(r"<script|href=|src=|url\(", report)
    assert re.findall(r'<section[^>]* id="(\w+)"', report)[:5] == [
        *("verdict", "margins", "failures", "inventory", "method")
    ]


def test_a_file_saved_on_windows_is_read_and_one_that_is_cut_short_is_refused():
    content = node_file("a")
    assert judge(content.decode().replace("\n", "\r\n").encode("utf-16"))["verdict"] == "pass"
    assert "0.jsonl, line 2: it is cut short" in str(accept(content[:-50]).exception)


def test_bench_measures_a_miss_again_and_records_a_case_that_does_not_fit():
    Path("s.toml").write_text(
        '[[cases]]\nworkload = "stream"\nbackend = "numpy"\nexpect.triad = ">= 900 TB/s"\n'
        'params = {kernels = ["triad"], elements = 4096, repeats = 3, processes = 1}\n'
        '[[cases]]\nworkload = "peak"\nparams.threads = 999\n'
    )
    assert cli("bench", "--suite", "s.toml", "--output", "s.toml").returncode == 2
    Path("nodes").rmdir()  # `bench` makes it.
    assert cli("bench", "--suite", "s.toml", "--output", "nodes/own.jsonl").returncode == 1
    [node] = judge()["nodes"]
    assert [(each["verdict"], each["measurements"]) for each in node["results"]] == [
        ("fail", 2),
        ("fail", 0),
    ]
    assert "cannot run this case" in node["results"][1]["problem"]
