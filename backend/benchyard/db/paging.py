"""Keyset pagination: a page of a list costs the same, however far into the list it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from benchyard.core.bodies import LARGEST_ID

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


@dataclass(frozen=True)
class Window:
    """Which page of a list is wanted."""

    cursor: Annotated[
        int | None,
        Field(
            ge=1,
            le=LARGEST_ID,
            description="To get the next page, pass the previous page's `next`.",
        ),
    ] = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 100

    def page(self, rows: Sequence[Any], view: Callable[[Sequence[Any]], list[T]]) -> Page[T]:
        """Fetch `limit + 1` rows for this. The extra row shows that there is a next page."""
        shown = rows[: self.limit]
        return Page(items=view(shown), next=str(shown[-1].id) if len(rows) > self.limit else None)

    def newest_first(
        self,
        session: Session,
        query: Select[Any],
        key: InstrumentedAttribute[int],
        view: Callable[[Sequence[Any]], list[T]],
    ) -> Page[T]:
        if self.cursor:
            query = query.where(key < self.cursor)
        rows = session.scalars(query.order_by(key.desc()).limit(self.limit + 1)).all()
        return self.page(rows, view)
