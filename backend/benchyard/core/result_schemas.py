"""Derives the API's other shapes of a result from `Result`, which declares each field once.

For an example, see `JobResult`, which is built with `JobResult.of(result, id=7)`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar, get_origin, get_type_hints

from pydantic import BaseModel, Field, create_model
from pydantic.fields import FieldInfo

from benchyard.core.results import HasUnit, Result

_TYPES_WITH_LIMITS = get_type_hints(Result, include_extras=True)
_PLAIN_TYPES = get_type_hints(Result)


class WithUnit(HasUnit, BaseModel):
    """A reply that has the field `metric`."""


class ResultSchema(BaseModel):
    @classmethod
    def of(cls, result: object, **values: Any) -> Self:
        """Takes each field from `values`, or else from a `Result` or a database row."""
        shared = (name for name in cls.model_fields if name not in values and hasattr(result, name))
        return cls(**{name: getattr(result, name) for name in shared}, **values)

    if TYPE_CHECKING:  # A type checker cannot see the fields that `with_result_fields` adds.

        def __getattr__(self, name: str) -> Any: ...


Schema = TypeVar("Schema", bound=ResultSchema)


def with_result_fields(
    *required: str, optional: Sequence[str] = (), is_request: bool = False
) -> Callable[[type[Schema]], type[Schema]]:
    """Adds these fields of `Result` after a schema's own. Optional ones keep their defaults.

    Only a request's schema keeps the fields' limits, since a reply must show whatever is stored.
    """

    def declare(name: str) -> tuple[Any, Any]:
        kind = _TYPES_WITH_LIMITS[name]
        if not is_request:
            plain = _PLAIN_TYPES[name]
            plain = list[plain.__args__[0]] if get_origin(plain) is tuple else plain  # type: ignore[name-defined]
            kind = Annotated[plain, Field(description=FieldInfo.from_annotation(kind).description)]
        return kind, Result.__dataclass_fields__[name] if name in optional else ...

    def derive(schema: type[Schema]) -> type[Schema]:
        added: dict[str, Any] = {name: declare(name) for name in (*required, *optional)}
        about: dict[str, Any] = {"__module__": schema.__module__, "__doc__": schema.__doc__}
        return create_model(schema.__name__, __base__=schema, **about, **added)

    return derive
