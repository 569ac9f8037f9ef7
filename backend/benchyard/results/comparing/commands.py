"""The commands that a reply offers as its next steps."""

import shlex
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import project_id_of, project_of


def command_line(session: Session, words: str) -> str:
    if project_id_of(session) != DEFAULT_PROJECT_ID:
        words += f" --project {shlex.quote(project_of(session).name)}"
    return f"benchyard {words}"


def submit_command(session: Session, workload: str, settings: Sequence[str], on: str) -> str:
    """Each setting is one parameter's, such as "dtype=float32,int8"."""
    options = (word for setting in settings for word in ("-p", setting))
    return command_line(session, shlex.join(["submit", workload, *options, "--on", on]))
