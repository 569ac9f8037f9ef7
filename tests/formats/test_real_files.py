import json

import pytest

from benchyard.core.errors import BadInput
from benchyard.formats.parsed_file import Upload
from tests.formats.samples import read_all, real_files


def test_every_real_file_gives_its_known_values():
    folder = real_files()
    expectations = json.loads((folder / "expected.json").read_text())
    assert len(expectations) >= 27
    for name, expected in expectations.items():
        paths = list((folder / name).iterdir()) if (folder / name).is_dir() else [folder / name]
        uploads = [Upload(path.as_posix(), path.read_bytes()) for path in paths]
        if not expected["checks"]:
            with pytest.raises(BadInput, match=r"line \d+: no results: .*(no table|'cycles')"):
                read_all(uploads)
            continue
        [parsed] = read_all(uploads)
        count = expected["results"] or expected.get("distinct_benchmarks") or 5
        assert (parsed.format, len(parsed.results)) == (expected["format"], count), name
        for check in expected["checks"]:
            is_stream = parsed.results[0].workload == "stream"
            called = check["name"].lower().replace("scale", "mul") if is_stream else check["name"]
            found = [
                getattr(each.seconds, check["statistic"])
                if "seconds" in check
                else each.bytes_per_second
                for each in parsed.results
                if each.name == called
            ]
            value = check.get("seconds") or check["bytes_per_second"]
            assert pytest.approx(value, rel=1e-6, abs=0) in found, (name, check)
