"""A link or a form changes one thing, and keeps the rest of the address."""

from urllib.parse import parse_qsl, urlsplit

from tests.compare.reading import filter_fields, finding, link
from tests.support.fleet import cases

SUITE = cases("stream", elements=[2**12, "auto"]) + cases("peak", dtype=["float32", "float64"])


def test_each_filter_form_sends_all_that_its_address_sets(fleet, pages):
    ash, *_ = fleet.add("ash", 3) + fleet.add("birch")
    fleet.run(SUITE), fleet.run(SUITE)
    for address in [
        "/compare?by=node&node=ash-01&baseline=ash-01&sort=best&kernel=dot&name=dot&branch=gone",
        "/compare?by=hardware&hardware=1&hardware=2&baseline=2&backend=torch&backend=numba&run=1",
        "/scaling?by=node&name=dot&metric=bytes&hardware=1&run=2",
        f"/roofline?node={ash.id}&numa=0",
        "/precisions?workload=peak&backend=numba&run=1",
        "/rankings?hardware=1&run=1&threshold=10",
        "/checks?run=2&baseline=1&threshold=10",
    ]:
        page = pages.get(f"{address}&units=MiB")
        asked = set(parse_qsl(page.url.query.decode().replace("node=ash-01", f"node={ash.id}")))
        assert asked <= filter_fields(page), address
    assert ("baseline", "2") in filter_fields(pages.get("/compare?hardware=2&hardware=1"))


def test_a_baseline_outlasts_a_filter_that_leaves_it_out(fleet, pages):
    fleet.add("ash"), fleet.add("birch"), fleet.add("cedar")
    fleet.run(SUITE)
    page = pages.get("/compare?hardware=1&hardware=2&baseline=3")
    assert "leave out your baseline, Cedar 7, 64 cores, so Ash 9000, 32 cores is the" in page.text
    assert ("baseline", "3") in filter_fields(page)
    assert "faster than Birch" in finding(page)
    assert pages.get(link(page, "CSV")).status_code == 200


def test_paging_and_sorting_keep_the_ticks_the_baseline_and_the_case(fleet, get, pages):
    fleet.add("ash"), fleet.add("birch"), fleet.add("cedar")
    fleet.run(cases("fully-connected", batch=list(range(1, 53))))
    case = get("/comparisons")["items"][3]
    state = [("hardware", "1"), ("hardware", "3"), ("baseline", "3"), ("case", case["key"])]
    first = pages.get("/compare", params=state)
    for text in ("Next →", "Worst first", "MiB"):
        assert set(state) < set(parse_qsl(urlsplit(link(first, text)).query))
    second = pages.get("/compare" + link(first, "Next →"))
    assert f'<option value="{case["key"]}" selected>{case["case"]}' in second.text
