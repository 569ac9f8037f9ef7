"""Files as they arrive: saved on Windows, wrapped in logs, cut short, or plain garbage."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchyard.core.errors import BadInput
from benchyard.formats.json_lines import to_line
from benchyard.formats.parsed_file import MAX_FILE_BYTES
from tests.formats.samples import (
    BABELSTREAM,
    CRITERION,
    GBENCH_JSON,
    SAMPLES,
    TRIAD_ONLY,
    read,
    refusal,
    results,
)

EXPORT = b"".join(map(to_line, results(BABELSTREAM) + results(GBENCH_JSON))).decode()
EVERY_KIND = SAMPLES | {"triad-only": TRIAD_ONLY, "benchyard-jsonl": EXPORT}
TEXT_SAMPLES = [text for text in SAMPLES.values() if not text.startswith("{")]
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "colour": lambda text: re.sub(r"(?m)^(\S+)", "\x1b[1;32m\\1\x1b[m", text),
    "ci log": lambda text: re.sub(r"(?m)^", "2025-01-02T03:04:05.1234567Z ", text),
    "jenkins": lambda text: re.sub(r"(?m)^", "[2025-01-02T03:04:05.123Z] ", text),
    "clock": lambda text: re.sub(r"(?m)^", "03:04:05 ", text),
    "gh": lambda text: re.sub(r"(?m)^", "job\tRun it\t2025-01-02T03:04:05.1234567Z ", text),
    "docker": lambda text: re.sub(r"(?m)^", "#12 3.456 ", text),
    "mpirun": lambda text: re.sub(r"(?m)^", "[1,0]<stdout>:", text),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text),
    "other validation": lambda text: f"sbatch: token validation failed\n{text}",
    "noise": lambda text: f"+ module load gcc\nerror: {{none}}\n{text}\nExit status: 0\n",
    "fenced": lambda text: f"```\n{text}\n```\n",
    "no last break": str.rstrip,
}
ODD_WORDS = ["nan", "inf", "-1", "0", "1e999", "1e-320", "9" * 400, "", "null", "[]", "{}", '"x"']
ODD_WORDS += ["true", "\0", '"\\ud800"', "²", "٣", "1,5", "1.2.3", "\n", '"', "1e23", "99999"]


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_format_is_known_by_its_content_however_it_was_saved(kind):
    clean = read(SAMPLES[kind])
    assert clean.format == kind
    for name, save in SAVINGS.items():
        assert results(save(SAMPLES[kind])) == clean.results, name


def test_ranks_that_write_at_once_keep_their_own_facts():
    other = BABELSTREAM.replace("X1", "X2").replace("double", "float").replace("536870", "1")
    pairs = zip(BABELSTREAM.splitlines(), other.splitlines(), strict=True)
    log = "".join(f"0: {first}\n1: {second}\n" for first, second in pairs)
    assert results(log) == results(BABELSTREAM) + results(other)
    assert read(log.replace("201326.592", "Inf", 1)).skipped[0].line == 29


def test_a_name_may_look_like_a_rank():
    assert results(CRITERION.replace("fib 20", "01: fib"))[1].name == "01: fib"


def test_json_in_a_log_hides_no_other_tool_and_counts_its_own_once():
    assert results(f'{{"fullname": "job"}}\n{BABELSTREAM}') == results(BABELSTREAM)
    log = f"{SAMPLES['gbench-console']}{GBENCH_JSON}\n{BABELSTREAM}"
    assert results(log) == results(GBENCH_JSON) + results(BABELSTREAM)


def test_what_cannot_be_read_names_its_cause():
    assert "unpack it" in refusal(b"\x1f\x8b\x08")
    assert "export it as JSON Lines" in refusal("measured_at,series_id,source\n")
    assert refusal("") == "log, line 1: no results: the file is empty"
    assert refusal("Dear colleague").startswith("log, line 1: unknown format")
    assert refusal(GBENCH_JSON[:500]).startswith("log, line 27: the JSON is cut short")
    assert "line 2: no results: this run has no table" in refusal(BABELSTREAM[:150])
    assert "line 4: the text is not UTF-8" in refusal(CRITERION.encode("latin-1", "replace"))
    assert "without a byte-order mark" in refusal(BABELSTREAM.encode("utf-16-le"))
    assert "larger than the limit of 64 MiB" in refusal(bytes(MAX_FILE_BYTES + 1))


@pytest.mark.parametrize("kind", [kind for kind in EVERY_KIND if "json" not in kind])
def test_a_file_cut_anywhere_gives_no_figure_that_it_does_not_hold(kind):
    text = EVERY_KIND[kind]
    lines = text.splitlines(keepends=True)
    right = set()
    for count in range(len(lines)):
        right |= figures("".join(lines[: count + 1]))
    assert right
    for length in range(len(text)):
        assert figures(text[:length]) <= right, text[:length]


def figures(text):
    try:
        return {
            (each.name, each.value, each.seconds.min, each.seconds.max) for each in results(text)
        }
    except BadInput:
        return set()


def test_a_cut_table_says_so():
    for cut, reason in (
        (-3, "dot: the row is cut short"),
        (BABELSTREAM.index("Dot") + 2, "the row is cut short"),
        (BABELSTREAM.index("Triad"), "the table is cut short after add"),
    ):
        assert [skip.reason for skip in read(BABELSTREAM[:cut]).skipped] == [reason]


@pytest.mark.parametrize("kind", EVERY_KIND)
@settings(max_examples=80)
@given(st.data())
def test_only_the_importers_own_error_escapes(kind, data):
    pieces = re.split(r'("[^"\n]*"|[\w.]+|\n)', EVERY_KIND[kind])
    replacement = st.sampled_from(ODD_WORDS) | st.sampled_from(pieces) | st.text(max_size=4)
    for _ in range(data.draw(st.integers(1, 4))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(replacement)
    try:
        found = results("".join(pieces))
    except BadInput:
        return
    # What a parser yields must be fit to store, and so to come back from an export.
    assert results(b"".join(map(to_line, found))) == found


@pytest.mark.parametrize("log", ["".join(TEXT_SAMPLES), GBENCH_JSON], ids=["text", "json"])
def test_a_very_long_line_is_passed_over(log):
    """A pattern that is not linear would run into the limit on a test's time."""
    pieces = [" ", "1", "1 ", "a", ",", "Function ", "test ", "time: ", "Benchmarking ", "ns "]
    noise = "".join(f"x{piece * (200_000 // len(piece))}x\n" for piece in pieces)
    assert results(f"{log}\n{noise}") == results(log)
