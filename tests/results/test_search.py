from benchyard.results import series_search
from benchyard.web.results import list_pages
from tests.alerts.yard import sqlite_only
from tests.results.histories import ids, post
from tests.support.projects import new_project


def test_a_search_finds_the_series_that_have_all_its_words(api, node):
    post(api, 1, "sort_fast", hardware="Épée box", params={"batch": 1, "kind": "café"})
    post(api, 1, "sort-fast 100%", hardware="Laptop", params={"kind": "tea", "batch": 16})
    node.run(api, params={"kernels": "triad", "elements": 1000})
    post(new_project(api, "vision"), 1, "sort", hardware="Secret")
    expected = {
        "SORT": [2, 1],
        "  fast   laptop ": [2],
        "sort alpha": [],
        "sort_": [1],
        "%": [2],
        "épée": [1],
        "kind=café": [1],
        "batch=1": [1],
        "batch=16": [2],
        "batch=": [2, 1],
        "stream triad numba alph cpu elements=1000": [3],
        "secret": [],
    }
    assert {words: ids(api, search=words) for words in expected} == expected
    assert ids(api, hardware="laptop") == [2]
    assert ids(api, hardware="Laptop", search="triad") == []
    for query, problem in [
        ({"hardware": "Secret"}, "no hardware class is called 'Secret'"),
        ({"search": " ".join("abcdefghijk")}, "at most 10 words; got 11"),
    ]:
        assert problem in api.get("/series", params=query).json()["detail"]


@sqlite_only
def test_a_menu_that_cannot_hold_every_name_becomes_a_text_field(api, pages, monkeypatch):
    for module in (series_search, list_pages):
        monkeypatch.setattr(module, "MAX_CHOICES", 2)
    post(api, 1, "a"), post(api, 1, "b")
    assert '<select id="name"' in pages.get("/series").text
    post(api, 1, "c")
    page = pages.get("/series?name=c").text
    assert '<input id="name" name="name" value="c"' in page
    assert page.count('<svg class="sparkline"') == 1
