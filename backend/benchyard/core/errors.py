"""Errors whose message is written for the user. Anything else that is raised is a bug."""

import errno
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from benchyard.core.validation_wording import plain_problems

MAX_PROBLEMS = 20


class UserError(Exception):
    """Shown as one message, without a traceback."""


class NotFound(UserError):
    pass


class Conflict(UserError):
    pass


class Locked(UserError):
    """Another worker holds the node, and may or may not still be alive."""


class QueueFull(UserError):
    """Too many jobs are waiting; the same request may succeed later."""


class Busy(UserError):
    """The server has no room for the request just now; it may succeed later."""


class TooLarge(UserError):
    pass


class TooSlow(UserError):
    """The client stopped sending its request, or reading the reply."""


class Unauthenticated(UserError):
    pass


class Forbidden(UserError):
    pass


class Problem(NamedTuple):
    field: str
    message: str


class BadInput(UserError):
    """One or more fields are wrong; each message says what is allowed."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("; ".join(f"{field}: {message}" for field, message in problems))
        self.problems = problems

    @classmethod
    def at(cls, field: str, message: str) -> Self:
        return cls([Problem(field, message)])


def is_disk_full(error: BaseException) -> bool:
    """A quota or a limit on a file's size counts as a full disk too."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def quote(value: object, limit: int = 60) -> str:
    """Escapes and shortens a user's value for use in a message."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def as_bad_input(items: Sequence[Any], skip: int = 0) -> BadInput:
    """Converts pydantic's errors. `skip` drops a leading "body" or "query" from their paths."""
    problems = []
    for parts, message in plain_problems(items[: 5 * MAX_PROBLEMS])[:MAX_PROBLEMS]:
        path = ".".join(map(str, parts[skip:]))
        if items[0]["type"] == "json_invalid":
            path, message = "", message.removeprefix("is ") + f" at character {path}" * bool(path)
        elif skip and not path:
            message += "; send a JSON object, with Content-Type: application/json"
        problems.append(Problem(quote(path)[1:-1] or "body", message))
    return BadInput(problems)
