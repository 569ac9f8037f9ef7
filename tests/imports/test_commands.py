"""The commands, and the examples of the manual, as a user types them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from benchyard.core.settings import Settings
from benchyard.formats.parsed_file import MAX_FILE_BYTES
from tests.formats.samples import BABELSTREAM, BENCHER, PYTEST, STREAM, criterion_folder, read
from tests.support.git import git
from tests.support.processes import BENCHYARD, ROOT, cli
from tests.support.programs import require

FORMATS = (ROOT / "docs/tool-formats.md").read_text().partition("## STREAM")[0]
MANUAL = "".join(
    (ROOT / f"docs/{page}.md").read_text() for page in ("import-export", "posting", "export")
)
MANUAL += (ROOT / "docs/api.md").read_text().partition("## From Python")[2]


def test_the_manuals_line_for_each_format_is_read_as_that_format():
    rows = re.findall(r"^\| `([\w-]+)`[^|]*\|[^|]+\| `(.+)` \|$", FORMATS, re.M)
    assert len(rows) == 15
    for name, example in rows:
        reading = read(example.replace("`<br>`", "\n") + "\n")
        assert (reading.format, len(reading.results)) == (name, 1)


def test_the_manuals_commands_and_program_work(processes, tmp_path):
    require("curl")
    _, server, _ = processes.up()
    (tmp_path / "logs").mkdir()
    files = {"stream.log": STREAM, "logs/gpu.out": BABELSTREAM, "bench.txt": BENCHER}
    for name, text in (files | {"bench.json": PYTEST, "logs/job.sh": "#!/bin/sh\n"}).items():
        (tmp_path / name).write_text(text)
    git(tmp_path, "init", "-qb", "main")
    git(tmp_path, "commit", "--allow-empty", "-qm", "Start")
    environment = os.environ | {
        "PATH": f"{Path(BENCHYARD).parent}{os.pathsep}{os.environ['PATH']}",
        "BENCHYARD_URL": server.url,
        "BENCHYARD_TOKEN": Settings().read_local_access().token,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    printed = ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", MANUAL, re.S):
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=environment
        )
        assert done.returncode == 0, code + done.stderr
        printed += done.stdout + done.stderr
    assert (tmp_path / "copy.log").read_text() == STREAM
    assert len((tmp_path / "stream.csv").read_text().splitlines()) == 1 + 5 + 4
    assert "everything.jsonl: benchyard-jsonl, 17 results, all of them imported before" in printed
    for pattern in (r"^Triad +11444\.092 ", r"^Nstream,\d+,100000,8,", r"^triad [\d.]+ GB/s$"):
        assert re.search(pattern, printed, re.M), pattern


def test_a_dry_run_reads_what_it_can_and_names_what_it_cannot(tmp_path):
    folder = tmp_path / "results"
    for name, content in criterion_folder("a", 10.0) + criterion_folder("a", 99.0, "base"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "cut.out").write_text(BABELSTREAM[:150])
    (folder / "notes.txt").write_text("no results")
    with (tmp_path / "large").open("wb") as large:
        large.truncate(MAX_FILE_BYTES + 1)
    done = cli("import", folder, tmp_path / "large", tmp_path / "absent", "--dry-run", "--json")
    assert [(each["name"], each["value"]) for each in json.loads(done.stdout)["results"]] == [
        ("a", 1e-8)
    ]
    assert done.returncode == 2
    for words in ("large: is larger than", "absent: cannot be read", "cut.out, line 2: no results"):
        assert words in done.stderr
    assert "of no known format: 1" in done.stderr
    assert not Settings().data.exists()
