"""Reads what a page says about its forms."""

import html
import re


def without_form_ids(page):
    """Each load of a page gives its forms another random id."""
    return re.sub(r'name="form_id" value="\w+"', "", page)


def field_errors(reply):
    """The first error beside each field, by the field's name."""
    found = re.findall(r'id="([\w.]+)-help">\s*<p class="error"[^>]*>([^<]*)', reply.text)
    return {name: html.unescape(message) for name, message in found}


def hidden_fields(reply):
    found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', reply.text)
    return {name: html.unescape(value) for name, value in found}
