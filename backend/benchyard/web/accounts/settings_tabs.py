"""The tabs above the pages of the section Settings."""

from fastapi import Request
from sqlalchemy.orm import Session

from benchyard.accounts.access import is_server_admin
from benchyard.accounts.people import has_people
from benchyard.web.request_project import named_project


def settings_tabs(request: Request, session: Session) -> dict[str, str]:
    """The label of each page that the caller may open, by its path. A lone user has no Projects."""
    caller = request.state.caller
    tabs: dict[str, str] = {}
    if request.state.role == "admin":
        tabs |= {"/settings": "General", "/members": "Members"}
    if tabs or (caller and caller.user):
        tabs["/tokens"] = "Tokens"
    if is_server_admin(caller) and (named_project(request) or has_people(session)):
        tabs |= {"/people": "All people", "/projects": "All projects"}
    return tabs
