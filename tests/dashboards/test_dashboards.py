import json
import re

from playwright.sync_api import expect
from typer.testing import CliRunner

from benchyard.cli.main import app as commands
from benchyard.dashboards import service
from tests.alerts.yard import sqlite_only
from tests.results.histories import post
from tests.support.api import ADMIN_TOKEN
from tests.support.everything import BENCHER_LINE
from tests.support.fleet import MadeUpFleet, cases
from tests.support.projects import client_with, new_project, project_token, signed_in


def create(api, name, *addresses):
    charts = [{"address": each} for each in addresses]
    return api.post("/dashboards", json={"name": name, "charts": charts})


def charts_of(api, field):
    return [each[field] for each in api.get("/dashboards/1").json()["charts"]]


def test_charts_are_saved_moved_and_removed_and_a_name_is_never_replaced(api):
    post(api, 1.0)
    url = "https://bench.example/series/1?days=30&last_result=1&project=default#top"
    assert create(api, "Nightly", url, "/compare?by=node").status_code == 201
    for _ in range(2):
        assert api.post("/dashboards/1/charts", json={"address": "/roofline"}).is_success
    assert charts_of(api, "address") == ["/series/1?days=30", "/compare?by=node", "/roofline"]

    api.patch("/dashboards/1/charts/3", json={"position": 1, "title": "Limits"})
    api.patch("/dashboards/1/charts/1", json={"position": 99})
    assert charts_of(api, "title") == ["Limits", "Compare", "sort on CI"]
    assert api.delete("/dashboards/1/charts/2").status_code == 204
    assert charts_of(api, "position") == [1, 2]

    other = create(api, "Other").json()["id"]
    taken = create(api, "nightly"), api.patch(f"/dashboards/{other}", json={"name": "NIGHTLY"})
    assert [reply.status_code for reply in taken] == [409, 409]
    assert api.delete(f"/dashboards/{other}/charts/1").status_code == 404
    assert charts_of(api, "title") == ["Limits", "sort on CI"]
    assert api.delete("/dashboards/1").status_code == 204
    assert [each["name"] for each in api.get("/dashboards").json()["items"]] == ["Other"]


@sqlite_only
def test_only_the_projects_own_chart_pages_are_saved_up_to_the_limits(api, monkeypatch):
    other = new_project(api, "other")
    post(other, 1.0)
    reasons = {
        **dict.fromkeys(["/tokens", "javascript:x", "//[", "/series/ID"], "a page with a chart"),
        "/history?series=x": "must name its series",
        "/series/1": "the project has no series 1",
        "/compare?project=other": "is in the project 'other'",
    }
    for address, reason in reasons.items():
        assert reason in create(api, "Refused", address).json()["detail"]

    monkeypatch.setattr(service, "MAX_CHARTS", 2)
    monkeypatch.setattr(service, "MAX_DASHBOARDS", 1)
    assert "at most 2 charts" in create(api, "Large", "/compare", "/scaling", "/roofline").text
    assert create(api, "First").is_success
    assert create(other, "First").is_success
    assert "Delete one first" in create(api, "Second").text


@sqlite_only
def test_a_chart_follows_a_renamed_series_and_names_a_removed_one(api, pages):
    post(api, 1.0, "old")
    post(api, 1.0, "new")
    api.post("/imports", data={"hardware": "Box"}, files={"files": ("a.txt", BENCHER_LINE)})
    create(api, "Nightly", "/series/1?days=7", "/history?series=1&series=3", "/series/3")
    assert api.post("/series/1/join", json={"to_id": 2}).is_success
    assert api.delete("/imports/3").is_success

    assert charts_of(api, "current_address") == ["/series/2?days=7", "/history?series=2", None]
    page = pages.get("/dashboards/1").text
    assert page.count("Series 1 was renamed to new") == page.count("Series 3 no longer exists") == 2
    api.delete("/series/1/join")
    assert charts_of(api, "current_address")[0] == "/series/1?days=7"


@sqlite_only
def test_forms_keep_what_was_typed_and_viewers_see_no_controls(api, pages):
    create(api, "Nightly", "/compare", "/scaling")
    typed = {"address": "/roofline", "title": "<b>Mine</b>", "name": "nightly"}
    refused = pages.post("/dashboards/add", data=typed).text
    assert "already exists" in refused
    assert 'value="&lt;b&gt;Mine&lt;/b&gt;"' in refused
    saved = pages.post("/dashboards/add", data=typed | {"dashboard": "1"})
    assert "<h2>&lt;b&gt;Mine&lt;/b&gt;</h2>" in saved.text

    edits = {"name": "Daily", "title-1": "", "move": "3:1"}
    refused = pages.post("/dashboards/1/edit", data=edits)
    assert refused.status_code == 422
    assert 'value="Daily"' in refused.text
    pages.post("/dashboards/1/edit", data=edits | {"title-1": "Hardware"})
    pages.post("/dashboards/1/edit", data={"name": "Daily", "remove": "2"})
    assert charts_of(api, "title") == ["<b>Mine</b>", "Hardware"]

    viewer = signed_in(client_with(api, project_token(api, "default", "viewer")))
    assert "Daily" in (shown := viewer.get("/dashboards/1").text)
    assert "/edit" not in shown
    assert "/edit" in pages.get("/dashboards/1").text


@sqlite_only
def test_commands_manage_a_dashboard_by_its_name(api, served, monkeypatch):
    monkeypatch.setenv("BENCHYARD_URL", served)
    monkeypatch.setenv("BENCHYARD_TOKEN", ADMIN_TOKEN)

    def run(line):
        return CliRunner().invoke(commands, f"dashboards {line}")

    lines = ["create 'A B'", "add 'a b' /compare", "add 1 /scaling", "add 1 /roofline --title R"]
    lines += ["edit 1 3 --position 1", "remove 1 2", "rename 1 Nightly"]
    assert [run(line).exit_code for line in lines] == [0] * len(lines)
    shown = json.loads(run("show Nightly --json").stdout)
    assert [each["title"] for each in shown["charts"]] == ["R", "Scaling"]
    assert "Nightly has 2 charts" in str(run("remove Nightly 3").exception)
    run("delete Nightly")
    assert "no dashboard yet" in run("").output


@sqlite_only
def test_a_saved_chart_keeps_its_address_and_shows_later_results(api, page):
    other = new_project(api, "other")
    for value in (1, 2, 3):
        post(other, value)
    page.goto("/series/1")
    # Hiding a line or zooming changes the address after the page was made.
    page.evaluate("history.replaceState(null, '', '?days=7&last_result=2')")
    page.get_by_role("link", name="Save to a dashboard").click()
    page.get_by_label("Name of the new dashboard").fill("Nightly")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Nightly")

    post(other, 4)
    other.post("/dashboards/1/charts", json={"address": "/series/1?days=7", "figure": "Gone"})
    page.reload()
    address, saved = page.url, page.locator(".saved-chart").first
    expect(saved.locator(".finding")).to_be_visible()
    expect(saved.locator(".scatterlayer .point")).to_have_count(4)
    expect(saved.get_by_role("link", name="Open in")).to_have_attribute("href", "/series/1?days=7")
    expect(page.locator(".notice")).to_contain_text("no longer has the chart “Gone”")
    saved.locator(".chart").hover()
    saved.locator('[data-title="Zoom in"]').click()
    assert page.url == address


@sqlite_only
def test_a_saved_scaling_chart_keeps_its_zoom_and_hidden_lines(sessions, page):
    fleet = MadeUpFleet(sessions, noise=0.005)
    fleet.add("ash"), fleet.add("birch")
    fleet.run(cases("fully-connected", batch=[1, 64, 512]))
    page.goto("/scaling#xaxis=1_2")
    expect(page.locator(".chart .xtick")).to_have_text(["64"])
    birch = page.get_by_role("checkbox", name=re.compile("Birch"))
    birch.press("Enter")
    expect(page).to_have_url(re.compile("hide=Birch"))
    page.get_by_role("link", name="Save to a dashboard").click()
    page.get_by_label("Name of the new dashboard").fill("Nightly")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Nightly")
    expect(page.locator(".chart .xtick")).to_have_text(["64"])
    expect(birch).not_to_be_checked()
    expect(page.locator(".saved-chart")).to_contain_text("zoomed to a fixed range")
