"""How a request names its project, and how long tokens and invitations can last."""

from typing import Annotated

from pydantic import Field

from benchyard.core.text import Word

DEFAULT_PROJECT = "default"
DEFAULT_PROJECT_ID = 1  # The migration creates it, and it cannot be renamed or deleted.
PROJECT_HELP = "The project's name. The default is the token's project, or else `default`."

# Declare it as `project: ProjectField = None`. Routes need not read it, since web/auth.py does.
# It is left out of dumps, so that a request's stored digest stays what 0.1.0 made it.
ProjectField = Annotated[Word | None, Field(description=PROJECT_HELP, exclude=True)]

MAX_TOKEN_DAYS = 3650
INVITATION_DAYS, MAX_INVITATION_DAYS = 7, 30
