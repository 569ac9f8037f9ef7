"""Quotes users' text in Markdown, so that it cannot become a link, picture, mention or cell."""

import re


def code(text: str) -> str:
    return "`" + text.replace("`", "'").replace("|", "¦") + "`" if text else ""


def code_block(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"
