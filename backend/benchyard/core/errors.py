"""Errors whose message is written for the user. Anything else that is raised is a bug."""

from typing import NamedTuple, Self


class UserError(Exception):
    """Shown as one message, without a traceback."""


class NotFound(UserError):
    pass


class Conflict(UserError):
    pass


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


def quote(value: object, limit: int = 60) -> str:
    """A user's value as it may appear in a message: escaped and short."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
