"""How each node is drawn, on every page and in every chart."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.fleet import Node
from benchyard.web.charts import Style, nth_style

NodeStyles = dict[str | None, Style]


def node_styles(session: Session) -> NodeStyles:
    """By the order of joining, which never changes: a retired node keeps its place."""
    node_ids = session.scalars(sa.select(Node.id).order_by(Node.joined_at, Node.id))
    return {node_id: nth_style(place) for place, node_id in enumerate(node_ids)}
