"""The manual's example, installed as a package."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from benchyard.core.catalogue.plugins import RESERVED_PARAMETERS
from benchyard.web.jobs.form import blank_entries
from tests.support.api import HARDWARE
from tests.support.processes import ROOT, cli, with_modules_from
from tests.support.programs import wait_until

MANUAL = (ROOT / "docs/own-workloads.md").read_text()
MODULE, PROJECT, COMMANDS = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
SHORT = ["-p", "repeats=3", "-p", "processes=1"]


def install(folder, module=MODULE, project=PROJECT):
    """Lay the package out as an installer would. Returns the variables that make it importable."""
    facts = tomllib.loads(project)["project"]
    info = folder / f"{facts['name']}-{facts['version']}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {facts['name']}\nVersion: {facts['version']}\n")
    [(group, entries)] = facts["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    (folder / "sortbench.py").write_text(module)
    return with_modules_from(folder)


def test_an_added_workload_gets_everything_and_its_results_outlive_it(tmp_path, processes):
    installed = install(tmp_path / "site")
    up, server, _ = processes.up(**installed)
    bench, submit = (line.split()[1:] for line in COMMANDS.splitlines())
    [result] = json.loads(cli(*bench, *SHORT, "--json", **installed).stdout)["results"]
    assert (result["valid"], result["bytes"]) == (True, 64 * 4096 * 4)

    other = {"hostname": "plain", "version": "0", "hardware": HARDWARE}
    other |= {"capacity": {"threads": 4, "memory_bytes": 2**34}, "backends": {"stream": ["numpy"]}}
    joining = {"json": {"key": "k" * 32, "profile": other}, "headers": {"Benchyard-Holder": "it"}}
    assert server.api.post("/worker/join", **joining).is_success
    refused = cli("submit", "sort", "--on", "plain")
    assert "node plain cannot run sort" in refused.stderr
    other |= {"backends": {"sort": ["numpy"]}, "packages": {"sort": "sortbench 2.0"}}
    assert server.api.post("/worker/join", **joining).is_success
    refused = cli("submit", "sort", "--on", "plain")
    assert "plain has sortbench 2.0, and the server has sortbench 1.0" in refused.stderr

    # From a CLI that lacks the package.
    done = cli(*submit, *SHORT, "--on", "all")
    assert done.returncode == 0, done.stderr
    assert "sort on numpy:" in done.stdout
    jobs = server.api.get("/runs/1").json()["jobs"]
    assert [job["params"]["kind"] for job in jobs] == ["quicksort", "stable"]
    assert server.job(1)["environment"]["workload"] == "sortbench 1.0"
    assert "kind" in server.api.get("/workloads").json()["items"][-1]["params"]["properties"]
    quick = server.api.get("/suites/quick").json()["cases"]
    assert "sort" not in [case["workload"] for case in quick]

    def page(path):
        reply = server.api.get(server.url + path)
        assert reply.status_code == 200, reply.text
        return reply.text

    assert "Numbers in each row." in page("/submit?workload=sort")
    assert "Median rate" in page("/runs/1")
    wait_until(lambda: server.api.get("/series/1/analysis").json()["point_count"], "its analysis")
    pair = {"workload": "sort", "b": {"params": {"kind": "stable"}}}
    server.api.patch(f"/nodes/{jobs[0]['node_id']}", json={"duty": "drained"}).raise_for_status()
    server.api.post("/jobs", json={"workload": "sort"}).raise_for_status()
    server.api.post("/pairs", json=pair | {"on": jobs[0]["node_id"]}).raise_for_status()
    server.api.put("/suites/own", json={"cases": [{"workload": "sort"}]}).raise_for_status()
    up.process.terminate()
    up.process.wait()

    _, server, _ = processes.up()
    assert "sort" in page("/suites/own")
    server.api.delete("/suites/own").raise_for_status()
    for path in ("/", "/runs/1", "/runs/1/results.csv", "/jobs/1", "/series", "/series/1"):
        assert "sort" in page(path)
    for path in ("/compare", "/compare?run=1&run=2", "/checks?run=2&baseline=1", "/scaling"):
        page(path)
    assert "kind=stable" in page("/pairs/3")
    assert "kind=stable" in cli("runs", "show", 1).stdout
    assert "can no longer run" in server.job(3)["waiting"]
    assert len(cli("export", "--format", "jsonl").stdout.splitlines()) == 2


def test_a_job_that_an_upgrade_made_impossible_fails_and_blocks_no_other(tmp_path, processes):
    up, server, _ = processes.up(**install(tmp_path / "old"))
    [node] = server.api.get("/nodes").json()["items"]
    server.api.patch(f"/nodes/{node['id']}", json={"duty": "drained"})
    for kind in ("stable", "quicksort"):
        server.submit({"kind": kind, "repeats": 3, "processes": 1}, workload="sort")
    up.process.terminate()
    up.process.wait()

    _, server, _ = processes.up(**install(tmp_path / "new", MODULE.replace('"stable"', '"heap"')))
    server.api.patch(f"/nodes/{node['id']}", json={"duty": "active"})
    server.succeeded(2)
    assert "params.kind: must be one of quicksort, heap" in server.job(1)["error"]


def test_an_upgrade_under_a_running_worker_stores_no_figure(tmp_path, processes):
    _, server, _ = processes.up(**install(tmp_path / "site"))
    assert cli("submit", "sort", *SHORT, "--wait").returncode == 0
    [metadata] = tmp_path.glob("site/*/METADATA")
    metadata.write_text(metadata.read_text().replace("1.0", "2.0"))
    done = cli("submit", "sort", *SHORT, "--wait")
    assert (done.returncode, server.job(2)["results"]) == (1, [])
    assert "has sortbench 2.0, and the server has sortbench 1.0" in server.job(2)["error"]


RICHER = MODULE.replace(
    '    kind: Literal["quicksort", "stable"] = "quicksort"\n',
    """    kind: Literal["quicksort", "stable"] = "quicksort"
    radix: Literal[8, 16] = 8
    code: Literal["007", "16"] = "16"
    steps: list[Literal["copy", "sort"]] = ["copy", "sort"]
    checked: bool = True
""",
).replace("ge=1, le=2**24", "ge=0, le=2**24")


def test_each_kind_of_parameter_works_everywhere_and_may_be_dropped(tmp_path, processes):
    chatty = "print('loading')\n" + RICHER.replace("flops=None", "flops=self.length * 1.5")
    installed = install(tmp_path / "site", chatty)
    typed = {"radix": "16", "code": "007", "steps": "sort", "checked": "false"}
    meant = {"radix": 16, "code": "007", "steps": ["sort"], "checked": False}
    words = [*SHORT, *(f"-p{name}={text}" for name, text in typed.items())]
    here = json.loads(cli("bench", "sort", *words, "--json", **installed).stdout)
    assert here["params"].items() >= meant.items()

    _, server, _ = processes.up(**installed)
    assert "checked=false" in cli("submit", "sort", *words, "--wait", **installed).stdout
    form = typed | {"workload": "sort", "repeats": "3", "processes": "1"}
    assert server.api.post(server.url + "/submit", data=form).is_redirect
    for job_id in (1, 2):
        assert server.succeeded(job_id)["params"].items() >= meant.items()
    assert server.job(1)["results"][0]["flops"] == 6144
    assert "must give bytes above 0" in cli("submit", "sort", "-p", "length=0,1").stderr

    cli("export", "--output", export := tmp_path / "all.jsonl")
    assert cli("import", export, "--dry-run", **install(tmp_path / "plainer")).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('groups = (("sort",),)', 'groups = (("order",),)', "groups must name 'sort'"),
        ('return {"sort": plugin.compare', '{"sort": plugin.compare', "check() must name 'sort'"),
        ("return 3 *", "return 1 / 0 *", "sortbench 1.0 fails on this case: ZeroDivisionError"),
        ('("numpy",)', '("absent",)', "this machine cannot run it on absent"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(tmp_path, old, new, cause):
    done = cli("bench", "sort", *SHORT, **install(tmp_path / "site", MODULE.replace(old, new)))
    assert done.returncode
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_no_parameter_may_take_the_name_of_another_field_of_the_form():
    assert set(RESERVED_PARAMETERS) >= set(filter(str.isidentifier, blank_entries(None)))


def test_a_wrong_answer_fails_its_job(tmp_path):
    lazy = MODULE.replace("self.found[rows].sort(kind=self.kind)", "")
    done = cli("bench", "sort", *SHORT, **install(tmp_path / "site", lazy))
    assert (done.returncode, "WRONG" in done.stdout) == (1, True)


def test_its_module_can_be_imported_first(tmp_path):
    code = "import sortbench, benchyard.core.catalogue as c; c.find_workload('sort')"
    subprocess.run([sys.executable, "-c", code], env=install(tmp_path / "site"), check=True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import numpy", "import no_such_package", "No module named 'no_such_package'"),
        ("import numpy as np", "raise SystemExit('needs libfoo')", "needs libfoo"),
        (", le=2**20", "", "the parameter rows needs choices"),
        ("    kind: ", "    name: ", "a parameter cannot be called name"),
        ('("numpy",)', '("numpy")', "its backends must name packages"),
        ('"bytes"', '"flops"', "its work() must give flops"),
        (", prepare=Sort", "", "must be a Workload with `prepare`"),
        ('"sort", "Sort"', '"order", "Sort"', "calls itself 'order'"),
    ],
)
def test_a_broken_package_is_explained(tmp_path, old, new, cause):
    done = cli("bench", "sort", **install(tmp_path / "site", MODULE.replace(old, new)))
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]


def test_a_package_cannot_replace_a_built_in_workload(tmp_path):
    module, project = MODULE.replace('"sort"', '"graph"'), PROJECT.replace("sort =", "graph =")
    done = cli("bench", "graph", *SHORT, **install(tmp_path / "site", module, project))
    assert "another workload has its name" in done.stderr
    assert "node-reuse" in done.stdout
