"""What the JSON bodies of all requests share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from benchyard.core.errors import BadInput, quote


class Body(BaseModel):
    """A field that is misspelt is refused, never ignored."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _name_the_known_fields(cls, body: object) -> object:
        for field in body if isinstance(body, dict) else ():
            if field not in cls.model_fields:
                known = ", ".join(sorted(cls.model_fields))
                name = quote(field)[1:-1]
                raise BadInput.at(name, f"this request has no such field; it takes {known}")
        return body


LARGEST_ID = 2**63 - 1
RowId = Annotated[int, Field(ge=1, le=LARGEST_ID)]


def omitted_if_empty(default: object, description: str, **limits: Any) -> Any:
    """A dump lacks such a field unless it is used, so that requests' stored digests still match."""
    return Field(default, description=description, exclude_if=lambda value: not value, **limits)
