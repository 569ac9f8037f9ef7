"""What people come to do, in Chromium, with no console error and no outside request."""

from playwright.sync_api import expect

from tests.alerts.yard import sqlite_only
from tests.compare.test_in_browser import NAME


@sqlite_only
def test_triage_an_alert(yard, node, page):
    yard.regress(node, kernels=["copy", "triad"])
    page.goto("/")
    page.get_by_role("link", name="Alerts", exact=True).first.click()
    page.get_by_role("link", name="and 1 more series").click()
    state = page.locator(".heading")
    expect(state).to_contain_text("confirmed")
    expect(page.locator(".facts")).to_contain_text("numpy 2.4 → 2.5")

    page.get_by_role("link", name="its history").click()
    expect(page.locator(".chart .scatterlayer .point").first).to_be_visible()
    page.go_back()

    page.get_by_label("Note").fill(NAME)
    page.get_by_role("button", name="Acknowledge").click()
    expect(state).to_contain_text("acknowledged")
    expect(page.locator(".notes p")).to_have_text(NAME)
    page.get_by_role("button", name="Close as expected").click()
    expect(state).to_contain_text("expected")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.goto("/alerts")
    expect(page.locator("main")).to_contain_text("No regression is open")
    page.get_by_role("link", name="expected").click()
    page.get_by_role("link", name="and 1 more series").click()
    page.get_by_role("button", name="Reopen").click()
    expect(state).to_contain_text("confirmed")
