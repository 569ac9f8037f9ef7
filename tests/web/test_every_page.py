"""Opens every page in Chromium: in both themes for axe-core, and at a phone's width."""

import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

from tests.support.api import submit
from tests.support.everything import use_every_feature
from tests.support.fleet import MadeUpFleet, cases

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

# These addresses give a file or a redirect, or need an outside sign-in service.
NOT_PAGES = re.compile(r"\.(csv|html|md|xml|svg|js|json)$|^/webhooks|^/signin/|/(draft|download)$")
# These pages are a form and nothing else.
WITHOUT_FINDING = ("/signin", "/invitation", "/series/1/rename", "/dashboards/1/edit")
ALL_DRAWN = "() => [...document.querySelectorAll('.chart')].every(c => c.querySelector('svg g'))"
SERIOUS_FINDINGS = """async (only) => {
    const { violations } = await axe.run({ resultTypes: ["violations"], ...only });
    return violations.filter((each) => ["serious", "critical"].includes(each.impact))
        .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 150)}`);
}"""


def addresses(api, node_id):
    def latest(path, **wanted):
        items = api.get(path).json()["items"]
        return next(each["id"] for each in items if wanted.items() <= each.items())

    run, pair = latest("/runs", name="made up"), latest("/runs", origin="paired")
    delivery = latest("/runs", name="delivery")
    invitation = api.post("/invitations", json={"name": "Di"}).json()["path"]
    return [
        *("/", "/runs", "/runs/1", "/jobs/1", "/submit", "/schedules", "/schedules/1", "/suites"),
        *("/suites/own", "/imports", "/imports/1", "/exports", "/series", "/series/1"),
        *("/series/1/rename", "/history?series=1&series=2", "/alerts", "/alerts/1"),
        *("/notifications", "/compare", "/scaling", "/roofline", "/precisions", "/pairs"),
        *(f"/pairs/{pair}", f"/checks?run={run}", "/repos", "/repos/sort", "/rankings"),
        *(f"/acceptance?run={delivery}", "/nodes"),
        *(f"/nodes/{node_id}", "/hardware/1", "/settings", "/members", "/tokens", "/people"),
        *("/people/1", "/projects", "/reference", "/reference/types", "/signin", invitation),
        *(
            "/dashboards",
            "/dashboards/1",
            "/dashboards/1/edit",
            "/dashboards/add?address=/series/1",
        ),
    ]


def test_every_page_opens_with_its_finding_passes_axe_and_fits_a_phone(app, api, sessions, page):
    use_every_feature(app, api, sessions)
    fleet = MadeUpFleet(sessions)
    [first, *_] = fleet.add("ash", 3) + fleet.add("birch")
    precisions = cases("fully-connected", dtype=["float32", "int8"])
    for _ in range(2):
        fleet.run([*cases("stream", kernels="triad", threads=[1, 2]), *cases("peak"), *precisions])
    paths = addresses(api, first.id)
    for route in iter_route_contexts(app.routes):
        is_page = "GET" in (route.methods or ()) and not getattr(route, "include_in_schema", True)
        if is_page and not NOT_PAGES.search(route.path):
            assert any(route.path_regex.match(each.partition("?")[0]) for each in paths), route.path

    problems = []
    page.add_init_script(AXE_SCRIPT)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in paths:
        page.emulate_media(color_scheme="light")
        assert page.goto(path).ok, path
        page.wait_for_function(ALL_DRAWN)
        found = page.evaluate(SERIOUS_FINDINGS, {})
        page.emulate_media(color_scheme="dark")
        found += page.evaluate(SERIOUS_FINDINGS, {"runOnly": ["color-contrast"]})
        if page.evaluate("() => document.documentElement.scrollWidth > innerWidth"):
            found.append("it is wider than a phone")
        if not (path.startswith(WITHOUT_FINDING) or page.locator(".finding").count()):
            found.append("it has no finding")
        problems += [f"{path}: {each}" for each in found]
    assert not problems, "\n".join(problems)


def test_a_live_page_says_when_the_server_is_gone_and_recovers(api, node, browser, served):
    submit(api)
    claimed = node.claim()
    page = browser.new_page(base_url=served, extra_http_headers=dict(api.headers))
    page.goto("/runs/1")
    measuring, notice = page.get_by_text("Measuring"), page.get_by_role("status")
    expect(measuring).to_be_visible()
    page.context.set_offline(True)
    expect(notice).to_contain_text("The server does not answer.")
    expect(measuring).to_be_hidden()
    node.report(claimed)
    page.context.set_offline(False)
    expect(page.locator("#run-state")).to_have_text("succeeded")
    expect(notice).to_be_empty()
