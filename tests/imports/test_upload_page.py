import pytest
from playwright.sync_api import expect

from tests.formats.samples import STREAM
from tests.imports.helpers import bencher, send


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_chosen_file_is_previewed_then_imported_and_undone(page, api):
    content = STREAM.replace("32000.0", "Inf").encode("utf-16")
    page.goto("/imports")
    page.get_by_label("Files", exact=True).set_input_files(
        {"name": "<b>stream.log", "mimeType": "text/plain", "buffer": content}
    )
    preview = page.locator("#outcome")
    expect(preview).to_contain_text("Fill in the hardware")
    expect(preview).to_contain_text("<b>stream.log")
    expect(preview).to_contain_text("line 8 copy: a rate of inf is not a valid measurement")
    expect(preview.locator("td strong")).to_have_text(["16 GB/s", "16 GB/s", "12 GB/s"])
    assert api.get("/imports").json()["items"] == []

    page.get_by_label("Hardware").fill("Box")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("h1")).to_have_text("Import 1")
    expect(page.get_by_role("row", name="triad")).to_contain_text("Box")
    assert api.get("/imports/1/files/0").content == content

    page.get_by_text("Undo this import").click()
    page.get_by_role("button", name="Remove 3 results").click()
    expect(page.get_by_text("Nothing has been imported yet")).to_be_visible()


def test_the_undo_button_counts_only_the_results_that_would_go(api, pages):
    for times in ([4, 2, 9], [4, 2], [4, 2, 9, 7]):
        send(api, bencher(*times))
    assert "Remove this import" in pages.get("/imports/1").text
    api.delete("/imports/3")
    text = pages.get("/imports/1").text
    assert "2 of its results will stay" in text
    assert "Remove 1 result<" in text
    assert "To compare or check" in pages.get("/imports/2").text
