import re

import pytest
from playwright.sync_api import expect

from tests.support.api import ADMIN_TOKEN, SimulatedNode, submit

NAME = "<img src=x onerror=alert(1)>"


def test_from_the_form_to_the_chart(browser, processes):
    page = browser.new_page()
    _, server, link = processes.up()
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("request", lambda request: requests.append(request))

    page.goto(link)
    page.get_by_role("link", name="Submit a run").first.click()
    for fold in ("How long to measure", "Label the run"):
        page.get_by_text(fold).click()
    for label, text in {"Elements": "2^12", "Repeats": "1", "Processes": "2", "Name": NAME}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("nstream").uncheck()
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#repeats-help")).to_contain_text("from 2 to 10000")
    assert "422" in errors.pop()

    page.get_by_label("Repeats").fill("30")
    expect(page.locator("#preview")).to_contain_text("1 job, about")
    expect(page.locator("#preview")).to_contain_text("-p repeats=30")
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("h1")).to_have_text(NAME)
    expect(page.locator("#run-state")).to_have_text(re.compile("queued|running"))
    expect(page.locator("#run-state")).to_have_text("succeeded")
    expect(page.locator(".chart .bars .point")).to_have_count(5)
    loads = [each for each in requests if each.is_navigation_request() and "/runs/1" in each.url]
    assert len(loads) == 1

    page.get_by_role("link", name="triad").click()
    points = page.locator(".chart .scatterlayer .point")
    expect(points).to_have_count(2)
    triad = server.job(1)["results"][3]
    assert page.url == f"{server.url}/series/{triad['series_id']}"
    drawn = page.locator(".chart").evaluate(
        "chart => [chart.data[0].y[0], chart.layout.yaxis.title.text]"
    )
    scale = {"MB/s": 1e6, "GB/s": 1e9, "TB/s": 1e12}[drawn[1].split()[0]]
    assert drawn[0] * scale == pytest.approx(triad["bytes_per_second"], rel=1e-5)
    assert page.locator(".modebar-btn[data-title*='Share']").count() == 0

    points.first.click(force=True)
    expect(page.locator("h1")).to_have_text("Job 1")
    assert errors == []
    assert all(each.url.startswith(server.url) for each in requests)


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_submit_form_keeps_what_was_typed_and_does_nothing_twice(api, page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def expect_the_typed_entries():
        expect(page.get_by_label("Batch")).to_have_value("12544")
        expect(page.get_by_label("Precision")).to_have_value("float64")
        expect(page.get_by_label("Name", exact=True)).to_have_value("mine")
        expect(page.locator("#preview")).to_contain_text("-p batch=12544")

    page.goto("/submit?name=mine")
    page.get_by_role("link", name="Fully connected").click()
    page.get_by_text("More settings").click()
    page.get_by_label("Precision").select_option("float64")
    page.get_by_text("Take a shape").click()
    page.get_by_role("link", name="12544×27×32").click()
    expect_the_typed_entries()

    page.context.clear_cookies()
    press("Submit")
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    press("Sign in")
    expect(page.locator(".notice")).to_contain_text("was not sent")
    expect_the_typed_entries()

    press("Submit")
    expect(page).to_have_url("/runs/1")
    page.go_back()
    expect_the_typed_entries()
    press("Submit")
    expect(page.locator(".notice").first).to_contain_text("nothing was done twice")
    expect(page).to_have_url("/runs/1")

    page.go_back()
    page.get_by_text("Repeat on a schedule").click()
    page.get_by_label("Cron expression").fill("30 2 * * *")
    page.keyboard.press("Enter")
    for name in ("Pause", "Resume", "Pause"):
        press(name)
    expect(page.locator(".finding")).to_contain_text("the only schedule is paused")
    api.patch("/schedules/1", json={"is_paused": False}).raise_for_status()
    page.go_back()
    press("Pause")
    expect(page.locator(".finding")).to_contain_text("the only schedule is paused")
    assert len(api.get("/runs").json()["items"]) == 1


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_legend_shows_names_as_they_were_typed(app, api, page):
    names = [NAME, '<a href="/x">%{y}</a>']
    for name in names:
        SimulatedNode(app, hostname=name).run(api, params={"kernels": "dot"})
    page.goto("/history?series=1&series=2")
    expect(page.locator(".legendtext")).to_have_text(names)


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_live_page_keeps_the_keyboards_place(api, node, page):
    submit(api)
    page.goto("/runs/1")
    cancel = page.get_by_role("button", name="Cancel run")
    cancel.focus()
    node.claim()
    expect(page.locator("#run-state")).to_have_text("running")
    expect(cancel).to_be_focused()
