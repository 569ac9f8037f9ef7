"""The manual's commands and links."""

import json
import os
import re
import shlex
import subprocess
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from benchyard.cli import main
from benchyard.cli.requests import run_request
from benchyard.core.cases import expand_sweep
from benchyard.core.settings import LocalAccess, Settings
from benchyard.db.tables.fleet import Node
from tests.alerts.yard import Yard, sqlite_only
from tests.formats.samples import PYTEST
from tests.support.api import ADMIN_TOKEN
from tests.support.deliveries import SUITE, node_file
from tests.support.fleet import MadeUpFleet, cases
from tests.support.processes import BENCHYARD, ROOT
from tests.support.programs import require

PAGES = {
    str(path.relative_to(ROOT)): MarkdownIt().enable("table").parse(path.read_text())
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
# tests/imports/test_commands.py, tests/system/test_own_workloads.py and test_tutorials.py run these
# pages whole.
RUN_ELSEWHERE = {
    f"docs/{name}.md" for name in ("import-export", "posting", "export", "own-workloads")
}
RUN_ELSEWHERE |= {page for page in PAGES if page.startswith("docs/tutorials/")}
# These measure, build, serve, or open the database themselves. They are only parsed here.
NOT_CLIENTS = {"up", "bench", "pair", "runtimes", "serve", "worker", "migrate", "backup", "restore"}


def blocks(page, language):
    return [each.content for each in PAGES[page] if each.type == "fence" and each.info == language]


def commands(page):
    """The arguments of each `benchyard`, with 1 for every variable."""
    script = re.sub(r"\$\w+", "1", "".join(blocks(page, "sh")).replace("\\\n", ""))
    for line in filter(re.compile(r"\bbenchyard ").search, script.splitlines()):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for word in lexer:
            if word == "benchyard":
                yield list(takewhile(lambda each: each[:1] not in tuple("|&;<>)"), lexer))


COMMANDS = [
    (page, words) for page in PAGES if page not in RUN_ELSEWHERE for words in commands(page)
]


def parse(words):
    """What the real command would be called with."""
    command, options = main.load_command(words[0]), {}

    def disarm(command):
        command.callback = options.update
        for each in getattr(command, "commands", {}).values():
            disarm(each)

    disarm(command)
    command.main(words[1:], standalone_mode=False)
    return options


def test_every_command_parses_with_its_workloads_parameters():
    assert {words[0] for _, words in COMMANDS} >= {"submit", "token", "check", "pair", "worker"}
    for _, words in COMMANDS:
        print(words)
        options = parse(words)
        if words[0] not in ("compare", "precisions") and options.get("workload"):
            for side in ("a", "b"):
                given = [*(options["param"] or ()), *(options.get(side) or ())]
                backend = options.get("backend", "auto")
                asked = run_request(None, given, None, backend, "any", None, None, None)
                backends = asked["params"].pop("backend", asked["backend"])
                runtimes = asked["params"].pop("runtime", "default")
                assert expand_sweep(options["workload"], asked["params"], backends, runtimes)


@pytest.fixture
def server(served):
    Settings().write_local_access(LocalAccess(url=served, token=ADMIN_TOKEN))
    return served


@pytest.fixture
def what_the_examples_name(api, sessions, tmp_path, monkeypatch):
    fleet, yard = MadeUpFleet(sessions, noise=0.002), Yard(api, sessions)
    for machine in fleet.add("ash", 3):
        api.patch(f"/nodes/{machine.id}", json={"labels": ["new"]})
    api.patch("/hardware/1", json={"name": "AMD EPYC 9654"})
    [ci_node] = fleet.add("birch", hostname="ci-node")
    fleet.add_runtime("numpy-2.3")
    with sessions.begin() as session:
        session.get(Node, ci_node.id).allowed_repos = ["https://github.com/acme/sort"]
    for number in range(7):
        yard.post([1] * 10 + [2] * 10, hardware=f"CI {number}")
    yard.analyse()
    layer = cases("fully-connected", ["numba", "numpy"])
    fleet.run(layer)
    for _ in range(56):
        fleet.run(layer[:1], [ci_node], tags={"branch": "main"})
    (tmp_path / "sort").mkdir()
    monkeypatch.chdir(tmp_path / "sort")
    Path("results.json").write_text(PYTEST)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=First"], check=True)
    Path("accept.toml").write_text(blocks("docs/fleet.md", "toml")[0])
    Path("delivery.toml").write_text(SUITE)
    Path("results").mkdir()
    for name in ("good.jsonl", "results/node1.jsonl"):
        Path(name).write_bytes(node_file("node1"))
    Path("histories.jsonl").write_text(json.dumps({"id": "a", "values": [1] * 10 + [2] * 10}))


@sqlite_only
@pytest.mark.usefixtures("server", "what_the_examples_name")
def test_the_server_does_what_each_command_asks():
    failures = []
    for page, words in COMMANDS:
        if words[0] not in NOT_CLIENTS and not {"init", "--local"} & {*words}:
            # No worker runs, so that nothing is measured.
            done = CliRunner().invoke(main.app, [word for word in words if word != "--wait"])
            verdicts = (0, 3) if words[0] in ("check", "accept") else (0,)
            if done.exit_code not in verdicts or not done.output:
                failures.append(f"{page}: {words}: {done.exception} {done.output}")
    assert not failures, "\n".join(failures)


@sqlite_only
def test_the_curl_lines_submit_a_job_and_read_it(server):
    require("curl")
    pages = [page for page in PAGES if page not in RUN_ELSEWHERE]
    script = "".join(block for page in pages for block in blocks(page, "sh") if "curl " in block)
    path = f"{Path(BENCHYARD).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["sh", "-ec", script.replace("http://127.0.0.1:8000", server)],
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        text=True,
    )
    submitted, end = json.JSONDecoder().raw_decode(printed)
    read = json.loads(printed[end:])
    assert (read["id"], read["state"]) == (submitted["id"], "queued")
    assert read["params"]["kernels"] == ["triad"]


def anchors(page):
    """As GitHub makes them."""
    tokens = PAGES[page]
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    target = (ROOT / page).parent / unquote(link.path) if link.path else ROOT / page
    name = os.path.relpath(target, ROOT)
    return target.exists() and (not link.fragment or link.fragment in anchors(name))


def test_every_relative_link_leads_to_a_file_and_a_heading():
    links = [
        (page, urlsplit(address))
        for page, tokens in PAGES.items()
        for token in tokens
        for child in token.children or ()
        if (address := child.attrGet("href") or child.attrGet("src"))
    ]
    relative = [(page, link) for page, link in links if not link.scheme]
    assert relative
    assert [
        (page, link.geturl()) for page, link in relative if not leads_somewhere(page, link)
    ] == []
