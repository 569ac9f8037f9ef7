"""Reads a page as a person would."""

import html
import json
import re


def finding(page):
    [markup] = re.findall(r'<p class="finding[^"]*">(.*?)</p>', page.text, re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def charts(page):
    found = re.findall(r'<script type="application/json">(.*?)</script>', page.text, re.S)
    return list(map(json.loads, found))


def link(page, text):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{re.escape(text)}<', page.text)[1])


def filter_fields(page):
    """What the filter form sends if the reader changes nothing."""
    [form] = re.findall(r'<form class="card filters".*?</form>', page.text, re.S)
    typed = re.findall(r'<input (?!type="checkbox")[^>]*?name="(\w+)"[^>]*?value="([^"]*)"', form)
    ticked = re.findall(r'name="(\w+)" value="([^"]*)" checked', form)
    chosen = re.findall(
        r'<select[^>]* name="(\w+)"(?:(?!</select).)*?"([^"]*)" selected', form, re.S
    )
    return {(name, html.unescape(value)) for name, value in typed + ticked + chosen if value}
