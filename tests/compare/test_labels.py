"""Rows that differ have labels that differ."""

from benchyard.web.comparing.row_charts import Mark, ratio_dots
from tests.compare.test_compare import BABELSTREAM
from tests.support.fleet import cases


def test_the_triads_of_two_tools_are_told_apart(fleet, api, get):
    fleet.add("ash")
    own = fleet.run(cases("stream", kernels="triad"))
    text = BABELSTREAM.format(precision="double", size=8000.0, rate=150_000)
    api.post("/imports", params={"hardware": "Old"}, content=text).raise_for_status()
    rows = get("/comparisons", run=[own, own + 1], name="triad")["items"]
    assert sorted(row["case"] for row in rows) == [
        "stream triad (BabelStream, imported)",
        "stream triad (Benchyard)",
    ]
    assert rows[0]["key"] != rows[1]["key"]


def test_a_chart_keeps_long_labels_apart_and_words_its_axis():
    long = "fully-connected 196×512×512 dtype=float32 cache=cold {} · numba · a-long-host-name-here"
    labels = [long.format(f"threads={count}") for count in (1, 2)]
    marks = [
        Mark(each, ratio, None, None, "", "") for each, ratio in zip(labels, (0.5, 2), strict=True)
    ]
    layout = ratio_dots(marks, "")["layout"]
    for axis in (layout["yaxis"], layout["meta"]["narrow"]):
        assert [text[:9] for text in axis["ticktext"]] == ["threads=1", "threads=2"]
    assert layout["xaxis"]["ticktext"] == ["50%<br>slower", "same", "50%<br>faster"]
