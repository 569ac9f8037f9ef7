"""A message for people, and how users' text in it is kept from acting as markup."""

import html
import re
from dataclasses import dataclass

_MAX_TITLE, _MAX_LINE = 240, 400
_ZERO_WIDTH_SPACE = "\u200b"
# Chat services share no way of escaping. An invisible character in these places breaks up
# @channel, [text](address), https://, example.org and &#64;, and look-alikes replace the rest.
_BREAKS = re.compile(r"(?<=@)|(?<=\])(?=[(\[:])|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})|(?<=&)(?=\S)")
_EMPHASIS = str.maketrans("*`~", "\u2217\u02cb\u223c")
_UNDERSCORES_AT_WORD_START = re.compile(r"(?<!\w)_+")
_ANGLE_BRACKETS = str.maketrans("<>", "\u2039\u203a")


@dataclass(frozen=True)
class Text:
    """The title and the lines may hold users' text. The links, by their labels, are ours."""

    title: str
    lines: list[str]
    links: dict[str, str]

    def for_apprise(self, has_markup: bool) -> tuple[str, str]:
        """The subject and the body, as plain text."""
        # A mail program would decode =?utf-8?…?= in a subject, even to a line break.
        title = _one_line(self.title, _MAX_TITLE).replace("=?", "= ?")
        lines = [title, *(_one_line(line) for line in self.lines)]
        if has_markup:
            lines = [_without_markup(line).translate(_ANGLE_BRACKETS) for line in lines]
        links = [f"{label}: {url}" for label, url in self.links.items()]
        return lines[0], "\n".join([*lines[1:], "", *links])

    def for_slack_webhook(self) -> str:
        """The title becomes the first link."""
        title, *lines = (
            html.escape(_without_markup(_one_line(line)), quote=False)
            for line in (self.title, *self.lines)
        )
        (_, page), *others = self.links.items()
        links = [f"<{url}|{label}>" for label, url in others]
        return "\n".join([f"<{page}|{title}>", *lines, *links])


def _one_line(text: str, limit: int = _MAX_LINE) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _without_markup(line: str) -> str:
    line = _UNDERSCORES_AT_WORD_START.sub(lambda run: "\uff3f" * len(run[0]), line)
    return _BREAKS.sub(_ZERO_WIDTH_SPACE, line.translate(_EMPHASIS))
