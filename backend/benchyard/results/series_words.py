"""Searches series by text: `triad epyc threads=4` finds the series that have all three words."""

import json

import sqlalchemy as sa

from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.results import Series

_NAMES = (Series.name, Series.workload, Series.backend, Series.runtime, Series.source)
_PARAMS_JSON = sa.cast(Series.params, sa.Text)


def _params_as_pairs() -> sa.ColumnElement[str]:
    """Turns {"n": 8, "type": "int"} into `{n=8, type=int,`. A comma ends each value."""
    text: sa.ColumnElement[str] = _PARAMS_JSON
    for old, new in (('": ', "="), ('":', "="), ('"', ""), ("}", ",")):
        text = sa.func.replace(text, old, new, type_=sa.Text)
    return text


def _is_in_params(word: str) -> sa.ColumnElement[bool]:
    """The word `batch=1` must match a whole value, or it would also find `batch=16`."""
    is_pair = "=" in word
    text, end = _params_as_pairs() if is_pair else _PARAMS_JSON, "," * (is_pair and word[-1] != "=")
    # The stored JSON may have escapes in place of letters such as é.
    spellings = {word, json.dumps(word)[1:-1]}
    return sa.or_(*(text.icontains(each + end, autoescape=True) for each in spellings))


def has_word(word: str) -> sa.ColumnElement[bool]:
    """Whether the word is part of a series' names, parameters, host name or hardware."""
    nodes = sa.select(Node.id).where(Node.hostname.icontains(word, autoescape=True))
    has_title = HardwareClass.title_key.contains(word.casefold(), autoescape=True)
    return sa.or_(
        Series.node_id.in_(nodes.correlate(None)),
        Series.hardware_id.in_(sa.select(HardwareClass.id).where(has_title).correlate(None)),
        *(column.icontains(word, autoescape=True) for column in _NAMES),
        _is_in_params(word),
    )
