import re

import pytest
from pydantic import ValidationError
from pydantic_core import _pydantic_core

from benchyard.core.errors import as_bad_input
from benchyard.core.validation_wording import plain_message
from benchyard.jobs.requests import RunRequest


def test_no_error_of_pydantic_keeps_its_own_words():
    for known in _pydantic_core.list_all_errors():
        item = {"type": known["type"], "msg": known["example_message_python"], "input": "x"}
        message = plain_message(item | {"ctx": known["example_context"] or {}})
        assert not re.search("should|Input|Value error|[{}]", message), known["type"]


@pytest.mark.parametrize(
    ("fields", "problems"),
    [
        ({"name": " "}, [("name", "must not be empty")]),
        ({"backend": 5}, [("backend", "must be text, or a list")]),
        ({"backend": ["numba", ""]}, [("backend.1", "must not be empty")]),
        ({"tags": {"": "x"}}, [("tags.", "this name must not be empty")]),
        (
            {"time_limit_seconds": 0, "cases": [{"Workload": "stream"}]},
            [
                ("time_limit_seconds", "must be at least 1"),
                ("cases.0.workload", "is required"),
                ("cases.0.Workload", "is not a known field; check its spelling"),
            ],
        ),
    ],
)
def test_each_mistake_is_named_once_by_its_field(fields, problems):
    with pytest.raises(ValidationError) as raised:
        RunRequest(**fields)
    assert as_bad_input(raised.value.errors()).problems == problems
