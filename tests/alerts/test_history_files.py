import gzip
import json

import pytest

from benchyard.cli.commands.detect import changes_in
from benchyard.core.errors import BadInput

HISTORY = {"id": "größe\u2028", "values": [1] * 10 + [2] * 10, "unit": "s"}
LINES = [json.dumps(HISTORY, ensure_ascii=False), json.dumps(HISTORY | {"id": 2})]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("powershell.jsonl", "\r\n".join(LINES).encode("utf-16")),
        ("joined.jsonl", b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES)),
        ("PACKED.JSONL.GZ", gzip.compress("\n".join(LINES).encode(), mtime=0)),
    ],
    ids=["utf-16", "marks", "gzip"],
)
def test_detect_reads_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert changes_in(tmp_path / name) == {HISTORY["id"]: [10], "2": [10]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        (json.dumps(HISTORY, indent=2), "one on each line"),
        (json.dumps([HISTORY]), "one on each line"),
    ],
    ids=["empty", "indented", "array"],
)
def test_detect_refuses_other_files_and_says_what_it_takes(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadInput, match=message):
        changes_in(tmp_path / "a.json")
