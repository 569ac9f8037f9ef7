from benchyard.core.spreadsheet import to_csv
from benchyard.core.unit_formatting import format_metric, format_seconds


def test_rates_scale_in_decimal_or_binary_units():
    assert format_metric("bytes", 1e9) == "1 GB/s"
    assert format_metric("bytes", 1e9, "MiB") == "953.7 MiB/s"
    assert format_seconds(2.5e-5) == "25 µs"
    assert format_metric("bytes", None) == "–"


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    rows = [{"name": "=1+1", "value": -2.5, "note": 'a,"b"', "flags": ["x", "y"]}]
    assert to_csv(rows) == 'name,value,note,flags\n\'=1+1,-2.5,"a,""b""",x y\n'
