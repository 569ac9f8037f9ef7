"""A file that is read in blocks gives what it gives in one piece."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchyard.core.results import MAX_SAMPLES
from benchyard.formats import blocks, json_reader, log_prefixes, spool
from benchyard.formats.fingerprints import fingerprint
from benchyard.formats.json_reader import JsonError, JsonReader
from tests.formats.samples import BABELSTREAM, GBENCH_JSON, read, refusal, results
from tests.formats.test_damage import EVERY_KIND, SAVINGS

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**18), 10**18)
    | st.text()
    | st.floats(-1e300, 1e300),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
)


def shrink(patch):
    patch.setattr(blocks, "BLOCK_SIZE", 301)
    patch.setattr(json_reader, "_WINDOW", 100)
    patch.setattr(json_reader, "_LOOKAHEAD", 30)
    patch.setattr(log_prefixes, "_MAX_HELD_BYTES", 1000)
    patch.setattr(spool, "BATCH_BYTES", 3000)


def parsed(text, size):
    reader = JsonReader((text[at : at + size] for at in range(0, len(text), size)), strict=True)
    return reader.document("no long list")


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_the_size_of_the_blocks_changes_nothing(kind, monkeypatch):
    savings = [save(EVERY_KIND[kind] + "\n") for save in SAVINGS.values()]
    files = [each.encode() if isinstance(each, str) else each for each in savings]
    whole = [(read(file), fingerprint(file)) for file in files]
    shrink(monkeypatch)
    assert [(read(file), fingerprint(file)) for file in files] == whole


def test_ranks_and_json_on_one_line_and_errors_span_blocks(monkeypatch):
    ranks = "".join(f"0: {line}\n1: {line}\n" for line in BABELSTREAM.splitlines())
    one_line = json.dumps([json.loads(GBENCH_JSON)] * 2)
    faulty = [GBENCH_JSON[:500], GBENCH_JSON.replace("2.0,", "2.0;"), one_line.replace("2.0,", "?")]
    whole = results(ranks), results(one_line), list(map(refusal, faulty))
    shrink(monkeypatch)
    assert (results(ranks), results(one_line), list(map(refusal, faulty))) == whole


@given(VALUES, st.integers(1, 50), st.sampled_from([None, 1]))
def test_any_json_is_read_as_the_standard_decoder_reads_it(value, size, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_reader, "_WINDOW", 30)
        assert parsed(json.dumps(value, indent=indent), size) == value


def test_a_long_list_of_numbers_is_read_whole_and_checked():
    numbers = [index / 7 for index in range(50_000)]
    text = json.dumps(numbers)
    assert parsed(text, 10_001) == numbers
    with pytest.raises(JsonError, match=f"damaged at column {text.index(', 1000.0') + 3}"):
        parsed(text.replace(", 1000.0", ", , 1000.0"), 10_001)


def test_what_would_fill_the_memory_is_refused_or_summarised():
    start = '{"benchmarks": [{"name": "a", "fullname": "a", "stats": {"median": 1, "data": ['
    assert "an entry that is too large" in refusal(start + "{}," * 400_000 + "1]}}]}")
    parsed = read(start + "1," * (MAX_SAMPLES + 5) + "1]}}]}")
    assert [(each.value, each.samples) for each in parsed.results] == [(1, ())]
    assert parsed.notes == [
        "For a result with over 1,000,000 samples, only the statistics are kept."
    ]
