"""What people come to do, in Chromium, with no console error and no outside request."""

import re

from playwright.sync_api import expect

from benchyard.core.suites import SUITES, expand_suite
from tests.support.fleet import cases

NAME = "<img src=x onerror=alert(1)>"
LINK = '<a href="http://127.0.0.1:1/">x</a>'


def test_accept_new_nodes_and_find_the_slow_one(fleet, page):
    *_, failing = fleet.add("ash", 48)
    [slow], [absent] = fleet.add("ash", hostname=NAME), fleet.add("ash", hostname=LINK)
    slow.environment["governor"] = "powersave"
    fleet.run(
        cases("stream") + cases("peak"),
        on=[each for each in fleet.machines if each is not absent],
        speed=lambda machine, case: (
            0.8 if machine is slow and case.workload.name == "stream" else 1
        ),
        state=lambda machine, case: "failed" if machine is failing else "succeeded",
    )
    page.goto("/rankings")
    expect(page.locator(".finding")).to_contain_text(f"1 is slow: {NAME} (up to 2")
    flagged = page.locator("#flagged tbody tr")
    expect(flagged.locator("th")).to_have_text(["ash-48", NAME, LINK])
    expect(flagged.locator(".verdict")).to_have_text(["failed", "slow", "missing"])
    expect(flagged.nth(1)).to_contain_text("Slow in 6 of 7")
    expect(flagged.nth(1)).to_contain_text("governor performance → powersave")

    flagged.nth(1).get_by_role("link", name="stream").click()
    expect(page.locator("#rows h2")).to_contain_text("The median is")
    points = page.locator(".chart .scatterlayer .point")
    expect(points).to_have_count(48)
    expect(page.locator(".chart .ytick").first).to_have_text(NAME)
    points.first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(NAME)
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 390)


def test_compare_runs_before_and_after_an_upgrade(fleet, page):
    [machine] = fleet.add("ash")
    suite = cases("rnn", ["numba", "numpy"]) + cases("peak")
    fleet.run(suite, name="before")
    fleet.run(suite, name="unrelated")
    machine.environment["numpy"] = "2.5"
    fleet.run(suite, name=LINK, speed=lambda _, case: 0.8 if case.backend == "numpy" else 1)

    page.goto("/compare")
    page.get_by_label("What to compare").get_by_role("link", name="Runs").click()
    page.locator("#run-choices").press("Enter")
    page.get_by_label("1: before").check()
    page.get_by_label(f"3: {LINK}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#overall tbody tr", has_text=LINK)).to_contain_text("numpy 2.4 → 2.5")
    expect(page.locator("#rows .loss")).to_have_count(4)
    expect(page.locator("#rows .ytick").first).to_contain_text("numpy")
    expect(page.locator("#case .ytick")).to_have_text(["Run 1: before", f"Run 3: {LINK}"])
    assert page.locator(".chart svg a[*|href^='http']").count() == 0

    page.get_by_role("link", name="Check for regressions").click()
    expect(page.locator("#verdict")).to_have_text("regression")
    expect(page.locator("#rows .regression")).to_have_count(4)
    expect(page.locator(".chart .scatterlayer .point")).to_have_count(9)


def test_choose_hardware_for_a_set_of_shapes(fleet, api, page):
    for kind, price in [("ash", 9000), ("birch", 2000), ("dart", 30000)]:
        machine, _ = fleet.add(kind, 2)
        api.patch(f"/hardware/{machine.hardware_id}", json={"price": price})
    sweep = cases("fully-connected", batch=[1, 64, 1024])
    fleet.run(expand_suite(SUITES["networks"].cases) + sweep + cases("stream") + cases("peak"))

    page.goto("/compare")
    page.get_by_text("More filters").press("Enter")
    page.get_by_label("Shapes").fill("128x4096x11008 784x4608x512")
    page.get_by_role("button", name="Compare").click()
    sides = page.locator("#overall tbody tr")
    expect(page.locator("#overall h2")).to_contain_text("over both cases")
    expect(sides.locator("th")).to_contain_text(["Dart", "Ash", "Birch"])
    sides.last.get_by_role("link", name="Make baseline").click()
    page.get_by_label("Workload").select_option("fully-connected")
    page.get_by_role("button", name="Compare").click()
    expect(page).to_have_url(re.compile("workload=fully-connected"))
    expect(sides.last.locator(".tag").first).to_have_text("baseline")
    expect(page.locator("#rows .heatmap-label")).to_have_count(4)
    page.locator("#rows .heatmap-label").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(re.compile("128×4096×11008.*Ash 9000"))
    # The GPU is 19 times as fast for 15 times the price; Ash 4 times, for 4.5.
    expect(sides.first).to_contain_text(re.compile(r"2\d% faster"))
    expect(sides.nth(1)).to_contain_text(re.compile(r"1\d% slower"))
    page.locator("#overall .chart").hover()
    with page.expect_download() as saving:
        page.locator("#overall .modebar-btn[data-title*='ownload']").click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")

    page.get_by_role("link", name="Scaling").click()
    page.get_by_label("Sweep").select_option(label="fully-connected by batch")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#crossovers")).to_contain_text("Dart G1 · cupy overtakes Ash 9000")
    page.get_by_role("checkbox", name=re.compile("Birch 500.*numba")).press("Enter")
    expect(page).to_have_url(re.compile("#hide=Birch"))
    page.evaluate("Plotly.relayout(document.querySelector('.chart'), {'xaxis.range': [1, 2]})")
    expect(page).to_have_url(re.compile("#xaxis=1_2&hide=Birch"))
    page.reload()
    expect(page.get_by_role("checkbox", name=re.compile("Birch 500.*numba"))).not_to_be_checked()
    expect(page.locator(".chart .xtick")).to_have_text(["64"])
    page.get_by_role("link", name="Roofline").click()
    page.get_by_label("Node").select_option(label="dart-01:gpu0")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".legendtext")).to_have_text(
        ["Memory roof", "float32 roof", "fully-connected", "stream"]
    )
