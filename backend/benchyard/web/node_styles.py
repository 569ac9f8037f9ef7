"""Gives each node one colour and symbol, on every page and in every chart."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.fleet import Node
from benchyard.fleet.nodes import is_visible
from benchyard.web.charts import Style, nth_style

NodeStyles = dict[str | None, Style]


def node_styles(session: Session) -> NodeStyles:
    """Styles follow the order of joining, so they never change, even when a node is retired."""
    query = sa.select(Node.id).where(is_visible(session))
    node_ids = session.scalars(query.order_by(Node.kind == "imported", Node.joined_at, Node.id))
    return {node_id: nth_style(place) for place, node_id in enumerate(node_ids)}
