import pytest

from tests.alerts.yard import sqlite_only
from tests.formats.samples import STREAM
from tests.results.histories import ids, post
from tests.results.test_history_page import traces
from tests.support.api import SimulatedNode

pytestmark = sqlite_only


def legend(pages, series_ids):
    drawn = traces(pages.get("/history", params={"series": sorted(series_ids)}))
    return [name for name in drawn if name]


def test_imported_builds_are_named_by_their_backends(api, pages):
    for build in ("gcc -O2", "gcc -O3"):
        query = {"hardware": "Box", "backend": build}
        api.post("/imports", content=STREAM, params=query).raise_for_status()
    assert legend(pages, ids(api, name="triad")) == ["gcc -O2", "gcc -O3"]


@pytest.mark.parametrize(
    ("results", "labels"),
    [
        ([{"params": {"n": 1}}, {}], ["n=1", "no n"]),
        ([{"name": "a b"}, {"name": "b a"}], ["a b", "b a"]),
        ([{"hardware": "Box"}, {"hardware": "Box 2"}], ["Box", "Box 2"]),
        ([{"params": {"n": 1}}, {"params": {"n": "1"}}], ["{'n': 1}", "{'n': '1'}"]),
        ([{"unit": "tokens/s"}, {"unit": "ops/s"}], ["(tokens/s)", "(ops/s)"]),
    ],
)
def test_a_label_says_what_differs(api, pages, results, labels):
    for result in results:
        post(api, 1, **result)
    assert legend(pages, [1, 2]) == labels


def test_nodes_with_one_host_name_are_named_by_their_ids(app, api, pages):
    nodes = [SimulatedNode(app), SimulatedNode(app)]
    for node in nodes:
        node.run(api, params={"kernels": "dot"})
    assert legend(pages, [1, 2]) == [f"node {node.id}" for node in nodes]
